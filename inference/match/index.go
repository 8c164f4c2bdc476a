// Package match says whether a face is one of a set, with a threshold that
// follows the circumstances of each comparison.
package match

import (
	"slices"

	"lintel/face"
)

// margin is the lead that a match must have over the runner-up.
const margin = 0.08

// Template is a stored sample.
type Template struct {
	ID string
	face.Sample
}

// Result is the owner whose template is nearest to a face. Nearest is not the
// same as right: only Accepted says that.
type Result struct {
	// Owner is empty if nobody could be compared.
	Owner, Template string
	// Score is against that template, and Threshold what it has to reach.
	Score, Threshold float32
	// Lead is how far the owner is ahead of anybody else: in score, or in distance
	// past their threshold, whichever is less.
	Lead float32
}

// Accepted reports whether the face is the owner's, beyond doubt.
func (r Result) Accepted() bool { return r.Within(0) && r.Lead >= margin }

// Within reports whether the score is at most slack below the threshold.
func (r Result) Within(slack float32) bool { return r.Owner != "" && r.Excess() >= -slack }

// Excess is how far the score is past the threshold.
func (r Result) Excess() float32 { return r.Score - r.Threshold }

// Index holds templates by their owner. Searches may run at once, but not
// beside a change.
type Index struct {
	level  Level
	owners map[string]*owner
	sieve  sieve
	// base is the threshold that follows from the number of templates.
	base float32
}

type owner struct {
	id        string
	templates []Template
	// rows are the templates' places in the sieve.
	rows []int
}

// NewIndex returns an empty index.
func NewIndex(level Level) *Index { return &Index{level: level, owners: map[string]*owner{}} }

// Set replaces an owner's templates. With none, the owner is removed.
func (x *Index) Set(id string, templates []Template) {
	if old := x.owners[id]; old != nil {
		x.sieve.remove(old)
		delete(x.owners, id)
	}
	if len(templates) > 0 {
		x.owners[id] = &owner{id: id, templates: templates}
		x.sieve.add(x.owners[id])
	}
	x.base = x.level.base(x.Size())
}

// SetLevel changes the security level.
func (x *Index) SetLevel(level Level) { x.level, x.base = level, level.base(x.Size()) }

// Size is the number of templates.
func (x *Index) Size() int { return len(x.sieve.rows) }

// Search finds the nearest owner. Only templates of the probe's model count.
func (x *Index) Search(probe face.Sample) Result {
	if ranked := x.Rank(probe, 1); len(ranked) > 0 {
		return ranked[0]
	}
	return Result{}
}

// Rank returns up to count owners, the nearest first.
func (x *Index) Rank(probe face.Sample, count int) []Result {
	ranked := make([]Result, 0, count+2)
	highest := [2]Result{{Score: -1}, {Score: -1}}
	for _, o := range x.sieve.near(probe.Embedding, max(shortlist, 2*count)) {
		r := x.compare(o, &probe)
		if r.Score > highest[0].Score {
			highest = [2]Result{r, highest[0]}
		} else if r.Score > highest[1].Score {
			highest[1] = r
		}
		at := len(ranked)
		for at > 0 && r.Excess() > ranked[at-1].Excess() {
			at--
		}
		if r.Owner != "" && at <= count {
			ranked = slices.Insert(ranked, at, r)[:min(count+1, len(ranked)+1)]
		}
	}
	if len(ranked) > 1 {
		// A template with a low threshold must not take a face that is more like someone else.
		rival := highest[0]
		if rival.Owner == ranked[0].Owner {
			rival = highest[1]
		}
		ranked[0].Lead = min(ranked[0].Excess()-ranked[1].Excess(), ranked[0].Score-rival.Score)
		for i := 1; i < len(ranked); i++ {
			ranked[i].Lead = ranked[i].Excess() - ranked[0].Excess()
		}
	}
	return ranked[:min(count, len(ranked))]
}

// Compare is the result for one owner, as though nobody else were near.
func (x *Index) Compare(id string, probe face.Sample) Result {
	if o := x.owners[id]; o != nil {
		return x.compare(o, &probe)
	}
	return Result{}
}

func (x *Index) compare(o *owner, probe *face.Sample) (best Result) {
	for i := range o.templates {
		t := &o.templates[i]
		if t.Model != probe.Model {
			continue
		}
		r := Result{o.id, t.ID, probe.Score(t.Embedding), x.base + x.level.surcharge(&t.Traits, &probe.Traits), 1}
		if best.Owner == "" || r.Excess() > best.Excess() {
			best = r
		}
	}
	return best
}

// Verify compares two faces with each other.
func Verify(level Level, a, b face.Sample) Result {
	x := NewIndex(level)
	x.Set("a", []Template{{Sample: a}})
	return x.Search(b)
}
