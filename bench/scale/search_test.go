package scale

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/face"
	"lintel/inference/match"
	"lintel/testkit"
)

// BenchmarkSearch hides real people in a crowd, and holds the index to a search that scores every template in float32.
func BenchmarkSearch(b *testing.B) {
	crowd, others := split(portraits(b))
	gallery, probes := enrolHalf(others, crowd)
	known := len(gallery)
	for len(gallery) < 100_000 {
		gallery = append(gallery, portrait{Person: fmt.Sprint(len(gallery)), Sample: crowd.next()})
	}
	printLikeness(probes, slices.DeleteFunc(slices.Clone(gallery[:known]), func(p portrait) bool { return p.File == "" }), gallery[known:3*known])

	times := table{heads: []string{"Best two, processor ms", "10 templates", "1,000", "10,000", "100,000"}}
	index := match.NewIndex(match.Standard)
	for _, size := range []int{10, 1000, 10_000, 100_000} {
		for _, t := range gallery[index.Size():size] {
			index.Set(t.Person, []match.Template{{Sample: t.Sample}})
		}
		runtime.GC()
		for _, kind := range probes {
			c := median(func(int) cost {
				began := testkit.ProcessorTime(b, os.Getpid())
				for _, p := range kind.faces {
					index.Rank(p.Sample, 2)
				}
				return cost{processor: testkit.ProcessorTime(b, os.Getpid()) - began}
			})
			times.add(kind.name, "%.3f", c.processor.Seconds()*1000/float64(len(kind.faces)))
		}
	}
	times.print()

	agreement := table{heads: []string{"Among 100,000", "Probes", "Accepted", "Held back by a rival", "Same decision", "Same first", "Same runner-up", "Largest change of a score"}}
	for _, kind := range probes {
		var t tally
		for i, want := range searchExactly(index, gallery, kind.faces) {
			t.count(want, index.Rank(kind.faces[i].Sample, 2))
		}
		agreement.add(kind.name, "%d | %d | %d | %d | %d | %d | %.5f", len(kind.faces), t.accepted, t.heldBack, t.decision, t.first, t.second, t.change)
		defer require.Equal(b, len(kind.faces), t.decision, kind.name)
	}
	agreement.print()
}

type probeKind struct {
	name  string
	faces []portrait
}

// enrolHalf enrols every other person from their first picture, and every masked one. The other pictures are probes.
func enrolHalf(all []portrait, c crowd) (gallery []portrait, probes []probeKind) {
	probes = []probeKind{{name: "Enrolled"}, {name: "Strangers"}, {name: "Masked"}, {name: "Enrolled, with a look-alike"}}
	first, hasRival := map[string]*portrait{}, map[string]bool{}
	for i, p := range all {
		enrolled, seen := first[p.Person]
		switch {
		case !seen && (len(first)%2 == 0 || p.Traits.Masked):
			first[p.Person], gallery = &all[i], append(gallery, p)
		case p.Traits.Masked:
			probes[2].faces = append(probes[2].faces, p)
		case enrolled == nil:
			first[p.Person], probes[1].faces = nil, append(probes[1].faces, p)
		case len(p.Person)%2 == 0:
			probes[0].faces = append(probes[0].faces, p)
		case hasRival[p.Person]:
			probes[3].faces = append(probes[3].faces, p)
		default:
			hasRival[p.Person] = true
			// Real rivals are too rare to try the lead, so one is planted: this one's template, mixed with another face.
			rival, other := *enrolled, c.next()
			other.Traits.Quality, rival.Traits.Quality = 0.3+0.6*c.Float32(), 1
			rival.Person, rival.File, rival.Embedding = fmt.Sprint("like ", i), "", face.Pool([]face.Sample{rival.Sample, other}).Embedding
			gallery, probes[3].faces = append(gallery, rival), append(probes[3].faces, p)
		}
	}
	for i := range probes {
		probes[i].faces = probes[i].faces[:min(len(probes[i].faces), 700)]
	}
	return gallery, probes
}

// printLikeness shows whether the crowd is as easily taken for a stranger as real people are.
func printLikeness(probes []probeKind, people, madeUp []portrait) {
	t := table{heads: []string{"A stranger's score against", "1 in 100", "1 in 1,000", "1 in 10,000", "1 in 100,000"}}
	for i, group := range [][]portrait{people, madeUp} {
		var scores []float32
		for _, p := range probes[1].faces {
			for _, template := range group {
				scores = append(scores, p.Score(template.Embedding))
			}
		}
		slices.Sort(scores)
		for oneIn := 100; oneIn <= 100_000; oneIn *= 10 {
			t.add([]string{"Real people", "The crowd"}[i], "%.3f", scores[len(scores)-1-len(scores)/oneIn])
		}
	}
	t.print()
}

func searchExactly(index *match.Index, gallery, probes []portrait) [][2]match.Result {
	// Verify knows nothing of a gallery's size, which adds the same to every threshold.
	forSize := index.Compare(gallery[0].Person, probes[0].Sample).Threshold - match.Verify(match.Standard, gallery[0].Sample, probes[0].Sample).Threshold
	results := make([][2]match.Result, len(probes))
	var searches sync.WaitGroup
	for i, p := range probes {
		searches.Go(func() {
			best, highest := [2]match.Result{{Score: -9}, {Score: -9}}, [2]match.Result{{Score: -9}, {Score: -9}}
			for _, t := range gallery {
				r := match.Verify(match.Standard, t.Sample, p.Sample)
				r.Owner, r.Threshold = t.Person, r.Threshold+forSize
				keepTwo(&best, r, match.Result.Excess)
				keepTwo(&highest, r, func(r match.Result) float32 { return r.Score })
			}
			rival := highest[0]
			if rival.Owner == best[0].Owner {
				rival = highest[1]
			}
			best[0].Lead = min(best[0].Excess()-best[1].Excess(), best[0].Score-rival.Score)
			results[i] = best
		})
	}
	searches.Wait()
	return results
}

func keepTwo(two *[2]match.Result, r match.Result, by func(match.Result) float32) {
	if by(r) > by(two[0]) {
		*two = [2]match.Result{r, two[0]}
	} else if by(r) > by(two[1]) {
		two[1] = r
	}
}

type tally struct {
	accepted, heldBack, decision, first, second int
	change                                      float32
}

func (t *tally) count(want [2]match.Result, got []match.Result) {
	note := func(counter *int, holds bool) {
		if holds {
			*counter++
		}
	}
	sameFirst := got[0].Owner == want[0].Owner
	note(&t.accepted, want[0].Accepted())
	note(&t.heldBack, want[0].Within(0) && !want[0].Accepted())
	// A decision is a name, a refusal for a rival's sake, or a refusal for a low score.
	note(&t.decision, got[0].Accepted() == want[0].Accepted() && got[0].Within(0) == want[0].Within(0) && (sameFirst || !want[0].Accepted()))
	note(&t.first, sameFirst)
	note(&t.second, got[1].Owner == want[1].Owner)
	if sameFirst {
		t.change = max(t.change, got[0].Score-want[0].Score, want[0].Score-got[0].Score)
	}
}
