package gallery

import (
	"fmt"
	"slices"
	"time"

	"lintel/agent/refusal"
	"lintel/face"
	"lintel/inference/match"
	"lintel/store"
)

const (
	// maxTemplates bounds a person's templates: each is one more chance for a stranger.
	maxTemplates = 100
	// Someone else who scores this much is a look-alike: among unrelated people, one in 100,000 does.
	lookAlike = 0.33
	// A view this far below the threshold of a person's templates is not of them.
	samePersonSlack = 0.09
)

// Enrolment is the views of one person that one file gave.
type Enrolment struct {
	Name string
	// Source is a digest of the file, so that enrolling it again adds nothing.
	Source string
	Views  []View
	// Force enrols the views in spite of a Doubt.
	Force bool
}

// View is a sample with the aligned crop that it was made from.
type View struct {
	face.Sample
	Crop face.Image
}

// Enrolled is the outcome of an enrolment.
type Enrolled struct {
	Person Person
	// Added lists the ids of the new templates.
	Added []string
	// Warning, if not empty, names a look-alike, or says that the person was hard to recognise.
	Warning string
}

// Doubt is a refusal that Force overrides.
type Doubt string

func (d Doubt) Error() string { return string(d) }

// Enrol adds views to the person of that name, who is created if need be.
func (g *Gallery) Enrol(e Enrolment) (Enrolled, error) {
	enrolled, failures := g.EnrolAll([]Enrolment{e})
	return enrolled[0], failures[0]
}

// EnrolAll is Enrol for each in turn, except that those which have no bearing
// on one another are stored together.
func (g *Gallery) EnrolAll(all []Enrolment) ([]Enrolled, []error) {
	g.changing.Lock()
	defer g.changing.Unlock()
	b := batch{Gallery: g, enrolled: make([]Enrolled, len(all)), failures: make([]error, len(all))}
	for i, e := range all {
		b.failures[i] = b.offer(i, e)
	}
	b.store()
	return b.enrolled, b.failures
}

// batch holds the outcomes of some enrolments, and those that have passed but are not yet stored.
type batch struct {
	*Gallery
	enrolled []Enrolled
	failures []error

	waiting []store.Addition
	// places are those of the waiting among the outcomes.
	places []int
}

func (b *batch) offer(place int, e Enrolment) error {
	name, err := CleanName(e.Name)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(b.waiting, func(a store.Addition) bool { return a.Name == name || resembles(a.Enrolments, e.Views) }) {
		b.store()
	}
	var p store.Person
	if err := b.ambiguity(name); err != nil {
		return err
	}
	if known, ok := b.byName.Sole(name); ok {
		if p, err = b.people.Get(known); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(p.Templates, func(t store.Template) bool { return t.Source == e.Source }) {
		b.enrolled[place].Person = summary(&p)
		return nil
	}
	if len(p.Templates)+len(e.Views) > maxTemplates {
		return refusal.Invalid.Errorf("%q has %d templates, and %d is the limit; a few good photos are enough", name, len(p.Templates), maxTemplates)
	}
	warning, doubt := b.vet(p, e.Views)
	if doubt != "" && !e.Force {
		return doubt
	}
	addition := store.Addition{PersonID: p.ID, Name: name}
	for _, v := range e.Views {
		template := store.Template{Model: v.Model, Embedding: v.Embedding.Pack(), Traits: v.Traits, Source: e.Source, Added: time.Now()}
		addition.Enrolments = append(addition.Enrolments, store.Enrolment{Template: template, Crop: v.Crop})
	}
	b.enrolled[place].Warning, b.waiting, b.places = warning, append(b.waiting, addition), append(b.places, place)
	return nil
}

// resembles reports whether vet could have anything to say of the views, once those templates are stored.
func resembles(templates []store.Enrolment, views []View) bool {
	for _, e := range templates {
		for _, v := range views {
			if v.Model == e.Template.Model && v.Scale.Score(e.Template.Embedding.Cosine(v.Embedding)) >= min(lookAlike, match.LeastThreshold) {
				return true
			}
		}
	}
	return false
}

func (b *batch) store() {
	if len(b.waiting) == 0 {
		return
	}
	people, err := b.people.AddAll(b.waiting)
	for i, place := range b.places {
		if err != nil {
			b.enrolled[place], b.failures[place] = Enrolled{}, err
			continue
		}
		p, enrolled := &people[i], &b.enrolled[place]
		b.set(p.ID, p)
		enrolled.Person = summary(p)
		for _, t := range p.Templates[len(p.Templates)-len(b.waiting[i].Enrolments):] {
			enrolled.Added = append(enrolled.Added, t.ID)
		}
	}
	b.waiting, b.places = nil, nil
}

// vet compares the views that are meant for p, who may be new, with everyone.
func (g *Gallery) vet(p store.Person, views []View) (warning string, doubt Doubt) {
	own := float32(-1)
	for _, v := range views {
		if r := g.index.Compare(p.ID, v.Sample); r.Owner != "" {
			own = max(own, r.Excess())
		}
		for _, other := range g.rankAll(v.Sample, 2) {
			if other.Person.ID == p.ID || other.Score < min(lookAlike, other.Threshold) {
				continue
			}
			warning = fmt.Sprintf("looks like %q, so at times neither may be recognised; give each a second photo", other.Person.Name)
			if other.Within(0) {
				return warning, Doubt(fmt.Sprintf("this face is already enrolled as %q; force it only if they are two people", other.Person.Name))
			}
		}
	}
	switch {
	case len(p.Templates) == 0 || own >= 0:
	case own < -samePersonSlack:
		doubt = Doubt(fmt.Sprintf("this is not the person in the other photos of %q; force it only if you are sure", p.Name))
	case warning == "":
		warning = fmt.Sprintf("is only a little like the other photos of %q; make sure that it is the same person", p.Name)
	}
	return warning, doubt
}
