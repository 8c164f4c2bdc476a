// Package match says whether a face is one of a set, with a threshold that
// follows the circumstances of each comparison.
package match

import (
	"iter"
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

// Packed is a template as an index holds it.
type Packed struct {
	ID, Model string
	Embedding face.Packed
	Traits    face.Traits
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
	level Level
	// first has each owner's first template.
	first  map[string]*row
	sieves []*sieve
	size   int
	// base is the threshold that follows from the number of templates.
	base float32
}

// row is a template in its sieve.
type row struct {
	embedding face.Packed
	traits    face.Traits
	id, owner string
	// next is the owner's next template.
	next  *row
	sieve *sieve
	at    int
}

// NewIndex returns an empty index.
func NewIndex(level Level) *Index { return &Index{level: level, first: map[string]*row{}} }

// Set replaces an owner's templates. With none, the owner is removed.
func (x *Index) Set(owner string, templates []Template) {
	packed := make([]Packed, len(templates))
	for i, t := range templates {
		packed[i] = Packed{t.ID, t.Model, t.Embedding.Pack(), t.Traits}
	}
	x.SetPacked(owner, packed)
}

// SetPacked is Set for templates that are packed already. It keeps their embeddings.
func (x *Index) SetPacked(owner string, templates []Packed) {
	for r := x.first[owner]; r != nil; r = r.next {
		r.sieve.remove(r)
		x.size--
	}
	delete(x.first, owner)
	for _, t := range slices.Backward(templates) {
		r := &row{embedding: t.Embedding, traits: t.Traits, id: t.ID, owner: owner, next: x.first[owner], sieve: x.sieveFor(t.Model, t.Embedding)}
		if r.sieve == nil {
			r.sieve = &sieve{model: t.Model, values: len(t.Embedding.Coarse())}
			x.sieves = append(x.sieves, r.sieve)
		}
		r.sieve.add(r)
		x.first[owner] = r
		x.size++
	}
	x.base = x.level.base(x.size)
}

// sieveFor is nil if no template could ever be compared with such an embedding.
func (x *Index) sieveFor(model string, e face.Packed) *sieve {
	for _, s := range x.sieves {
		if s.model == model && s.values == len(e.Coarse()) {
			return s
		}
	}
	return nil
}

// SetLevel changes the security level.
func (x *Index) SetLevel(level Level) { x.level, x.base = level, level.base(x.size) }

// Size is the number of templates.
func (x *Index) Size() int { return x.size }

// NotOf gives the owner and the id of each template that another model made.
func (x *Index) NotOf(model string) iter.Seq2[string, string] {
	return func(yield func(owner, template string) bool) {
		for _, s := range x.sieves {
			for i := 0; s.model != model && i < len(s.rows); i++ {
				if !yield(s.rows[i].owner, s.rows[i].id) {
					return
				}
			}
		}
	}
}

// Search finds the nearest owner. Only templates of the probe's model count.
func (x *Index) Search(probe face.Sample) Result {
	if ranked := x.Rank(probe, 1); len(ranked) > 0 {
		return ranked[0]
	}
	return Result{}
}

// Compare is the result for one owner, as though nobody else were near.
func (x *Index) Compare(owner string, probe face.Sample) (best Result) {
	for t := x.first[owner]; t != nil; t = t.next {
		if t.sieve.model != probe.Model {
			continue
		}
		r := Result{owner, t.id, probe.Scale.Score(t.embedding.Cosine(probe.Embedding)), x.base + x.level.surcharge(&t.traits, &probe.Traits), 1}
		if best.Owner == "" || r.Excess() > best.Excess() {
			best = r
		}
	}
	return best
}

// Verify compares two faces with each other.
func Verify(level Level, a, b face.Sample) Result {
	if a.Model != b.Model {
		return Result{}
	}
	return Result{Owner: "a", Score: b.Score(a.Embedding), Threshold: level.base(1) + level.surcharge(&a.Traits, &b.Traits), Lead: 1}
}
