package match

import (
	"slices"

	"lintel/face"
)

const (
	// shortlist is how many templates get a score, however unlike the probe they are.
	shortlist = 1024
	// batch is how many are fetched from memory together.
	batch = 32
)

// Rank returns up to count owners, the nearest first.
//
// It goes through the templates in the order of their signs' likeness, past the
// shortlist for as long as one could still change whether the first is accepted.
// Each gets a coarse score, and the few that could then rank get their real one.
func (x *Index) Rank(probe face.Sample, count int) []Result {
	packed := probe.Embedding.Pack()
	s := x.sieveFor(probe.Model, packed)
	if s == nil {
		return nil
	}
	best := ranking{size: count + 1, highest: [2]Result{{Score: -1}, {Score: -1}}, leastThreshold: x.base + leastSurcharge}
	reach := func() int { return s.reach(best.decisive(), probe.Scale) }
	enough := max(shortlist, 2*count)
	near := s.near(packed, enough, s.reach(best.leastThreshold-margin, probe.Scale))
	defer near.release()

	var cosines [batch]float32
	compared := map[string]bool{}
	for done := 0; done < len(near.sorted) && (done < enough || near.sorted[done].distance() <= reach()); done += batch {
		places := near.sorted[done:min(done+batch, len(near.sorted))]
		s.atMost(packed, places, &cosines)
		for i, place := range places {
			score, t := probe.Scale.Score(cosines[i]), s.rows[place.row()]
			if best.wants(score, best.leastThreshold) && best.wants(score, x.base+x.level.surcharge(&t.traits, &probe.Traits)) && !compared[t.owner] {
				compared[t.owner] = true
				best.add(x.Compare(t.owner, probe))
			}
		}
	}
	return best.finish(count)
}

// ranking keeps the owners who are furthest past their thresholds, and the two with the highest scores.
type ranking struct {
	size           int
	ranked         []Result
	highest        [2]Result
	leastThreshold float32
}

// wants reports whether such a result would be kept.
func (k *ranking) wants(score, threshold float32) bool {
	return len(k.ranked) < k.size || score > k.highest[1].Score || score-threshold > k.ranked[k.size-1].Excess()
}

// decisive is the least score that could yet be accepted, or stand in the way of the first.
func (k *ranking) decisive() float32 {
	if len(k.ranked) == 0 || !k.ranked[0].Within(0) {
		return k.leastThreshold
	}
	return k.leastThreshold + k.ranked[0].Excess() - margin
}

func (k *ranking) add(r Result) {
	if r.Score > k.highest[0].Score {
		k.highest = [2]Result{r, k.highest[0]}
	} else if r.Score > k.highest[1].Score {
		k.highest[1] = r
	}
	at := len(k.ranked)
	for at > 0 && r.Excess() > k.ranked[at-1].Excess() {
		at--
	}
	k.ranked = slices.Insert(k.ranked, at, r)[:min(k.size, len(k.ranked)+1)]
}

// finish works out the leads.
func (k *ranking) finish(count int) []Result {
	ranked := k.ranked
	if len(ranked) > 1 {
		// A template with a low threshold must not take a face that is more like someone else.
		rival := k.highest[0]
		if rival.Owner == ranked[0].Owner {
			rival = k.highest[1]
		}
		ranked[0].Lead = min(ranked[0].Excess()-ranked[1].Excess(), ranked[0].Score-rival.Score)
		for i := 1; i < len(ranked); i++ {
			ranked[i].Lead = ranked[i].Excess() - ranked[0].Excess()
		}
	}
	return ranked[:min(count, len(ranked))]
}
