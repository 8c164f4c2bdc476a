package eval

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/face"
	"lintel/inference/match"
)

// seenAs is a good view of a face. Each look is unlike every other.
func seenAs(label, file string, look int, flaw face.Reason) sighting {
	s := sighting{Photo: Photo{label, file}, flaw: flaw}
	if flaw != noFace {
		s.Sample = face.Sample{Embedding: make(face.Embedding, 8), Traits: face.Traits{Width: 100, Quality: 1}}
		s.Embedding[look] = 1
	}
	return s
}

func TestPairsWithMissedAndFlawedFaces(t *testing.T) {
	seen := []sighting{seenAs("a", "a1", 0, ""), seenAs("a", "a2", 0, ""), seenAs("a", "a3", 0, face.Turned), seenAs("b", "b1", 1, ""), seenAs("b", "b2", 0, noFace)}
	pairs := append(slices.Repeat([]Pair{{"a1", "a2", true}, {"a1", "b1", false}}, 4), Pair{"a1", "a3", true}, Pair{"a1", "b2", false})
	r := judgePairs(match.Standard, pairs, seen)
	require.Equal(t, 1, r.NoFace)
	require.InDelta(t, 0.9, r.Accuracy, 1e-9)
	require.Equal(t, Fraction{8, 10, 0.8}, r.Verify.Right)
	require.Equal(t, Fraction{4, 5, 0.8}, r.Verify.GenuineAccepted)
	require.Equal(t, Fraction{0, 5, 0}, r.Verify.ImpostorsAccepted)

	seen[0].Traits.Masked, seen[3].Traits.Masked = true, true
	masks := judgeMasks(map[string]bool{"a1": true, "a2": true, "b1": false, "b2": false}, seen)
	require.Equal(t, []Fraction{{1, 4, 0.25}, {1, 2, 0.5}, {1, 2, 0.5}}, []Fraction{masks.Right, masks.Missed, masks.Imagined})
}

func TestIdentificationCountsEachOutcome(t *testing.T) {
	templates := []sighting{seenAs("a", "a1", 0, ""), seenAs("b", "b1", 1, ""), seenAs("c", "c1", 2, face.Blurred)}
	index := match.NewIndex(match.Standard)
	for _, s := range templates[:2] {
		index.Set(s.Label, []match.Template{{ID: s.File, Sample: s.Sample}})
	}
	var probes []probe
	for _, s := range []sighting{
		seenAs("a", "right", 0, ""), seenAs("a", "wrong", 1, ""), seenAs("a", "turned", 0, face.Turned), seenAs("a", "missed", 0, noFace), seenAs("c", "refused", 2, ""),
		seenAs("x", "stranger", 5, ""), seenAs("y", "twin", 0, ""),
	} {
		probes = append(probes, search(index, s))
	}
	r := judgeProbes(match.Standard, templates, probes)
	require.Equal(t, []int{5, 3, 10, 1}, []int{r.People, r.Enrolled, r.Pictures, r.NoFace})
	require.Equal(t, []Fraction{{1, 5, 0.2}, {1, 5, 0.2}, {1, 2, 0.5}}, []Fraction{r.Named, r.NamedWrongly, r.StrangersNamed})
	require.Equal(t, []float64{0.4, 0.6, 0.6}, r.CMC)
	require.InDelta(t, 0.4, r.tally.TARAt(0.5), 1e-9)
	require.Equal(t, map[face.Reason]int{face.Turned: 1, noFace: 1, notEnrolled: 1}, r.Unnamed)
	require.ElementsMatch(t, []WrongName{{"wrong", "a", false, "b", "b1", 1}, {"twin", "y", true, "a", "a1", 1}}, r.WrongNames)
}

func TestTheCastIsRepeatable(t *testing.T) {
	photos := []Photo{{"alone", "1"}}
	for i := range 40 {
		photos = append(photos, Photo{fmt.Sprint(i / 2), fmt.Sprint(i % 2)})
	}
	first := func(c Cast) []Photo {
		first, rest, err := c.split(photos)
		require.NoError(t, err)
		require.ElementsMatch(t, photos, slices.Concat(first, rest))
		require.False(t, slices.ContainsFunc(first, func(p Photo) bool { return p.File != "0" }))
		return first
	}
	require.Len(t, first(Cast{}), 10)
	require.Subset(t, first(Cast{}), first(Cast{Enrol: 4}))
	require.NotEqual(t, first(Cast{}), first(Cast{Seed: 1}))
	_, _, err := Cast{Enrol: 21}.split(photos)
	require.ErrorContains(t, err, "20 have two")
}

func TestEachFaceIsHitOnce(t *testing.T) {
	at := func(x float32) face.Box { return face.Box{X: x, W: 10, H: 10} }
	r := judgeScenes([]scene{{faces: []face.Box{at(0), at(20), at(40)}, ignored: []face.Box{at(60)}}}, [][]face.Detection{{
		{Box: at(0), Confidence: 0.8}, {Box: at(1), Confidence: 0.9}, {Box: at(60), Confidence: 0.99}, {Box: at(23), Confidence: 0.7}, {Box: at(44), Confidence: 0.6},
	}})
	require.Equal(t, Fraction{2, 4, 0.5}, r.Precision)
	require.InDelta(t, (1+2./3)/3, r.AP, 1e-9)
	require.Equal(t, at(40), r.missed[0].Box)
}

func TestLandmarkErrors(t *testing.T) {
	for points, corner := range map[int]int{68: 45, 98: 72} {
		off := func(by float32) fit {
			f := fit{truth: make([]face.Point, points)}
			f.truth[corner].X = 100
			for _, p := range f.truth {
				f.found = append(f.found, face.Point{X: p.X, Y: by})
			}
			return f
		}
		r := judgeFits([]fit{off(2), off(6), off(12), {truth: off(0).truth}})
		require.InDeltaSlice(t, []float64{0.3, 0.5, 0.3}, []float64{r.NME, r.FailureRate, r.AUC}, 1e-6)
		require.Equal(t, 1, r.NoFace)
	}
}

func TestAPCERIsThatOfTheWorstAttack(t *testing.T) {
	scored := func(label string, score float32) comparison {
		return comparison{Trial: Trial{score, label == "live"}, a: sighting{Photo: Photo{Label: label}}}
	}
	missed := comparison{Trial: Missed(false), a: seenAs("screen", "", 0, noFace)}
	r := judgeLiveness([]comparison{scored("live", 0.9), scored("live", 0.4), scored("print", 0.1), scored("screen", 0.6), scored("screen", 0.2), scored("screen", 0.7), missed})
	require.InDeltaSlice(t, []float64{0.75, 0.5, 0.5}, []float64{r.APCER, r.BPCER, r.EER}, 1e-9)
	require.Equal(t, 1, r.NoFace)
}
