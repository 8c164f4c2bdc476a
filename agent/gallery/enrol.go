package gallery

import (
	"fmt"
	"slices"
	"time"

	"lintel/agent/refusal"
	"lintel/face"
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
	name, err := CleanName(e.Name)
	if err != nil {
		return Enrolled{}, err
	}
	g.changing.Lock()
	defer g.changing.Unlock()

	var p store.Person
	if known := g.byName[name]; known != nil {
		if p, err = g.people.Get(known.ID); err != nil {
			return Enrolled{}, err
		}
	}
	if slices.ContainsFunc(p.Templates, func(t store.Template) bool { return t.Source == e.Source }) {
		return Enrolled{Person: summary(&p)}, nil
	}
	if len(p.Templates)+len(e.Views) > maxTemplates {
		return Enrolled{}, refusal.Invalid.Errorf("%q has %d templates, and %d is the limit; a few good photos are enough", name, len(p.Templates), maxTemplates)
	}
	warning, doubt := g.vet(p, e.Views)
	if doubt != "" && !e.Force {
		return Enrolled{}, doubt
	}

	additions := make([]store.Enrolment, len(e.Views))
	for i, v := range e.Views {
		template := store.Template{Model: v.Model, Embedding: v.Embedding.Pack(), Traits: v.Traits, Source: e.Source, Added: time.Now()}
		additions[i] = store.Enrolment{Template: template, Crop: v.Crop}
	}
	if p.ID == "" {
		p, err = g.people.Create(name, additions...)
	} else {
		p, err = g.people.Add(p.ID, additions...)
	}
	if err != nil {
		return Enrolled{}, err
	}
	g.set(p.ID, &p)
	enrolled := Enrolled{Person: summary(&p), Warning: warning}
	for _, t := range p.Templates[len(p.Templates)-len(additions):] {
		enrolled.Added = append(enrolled.Added, t.ID)
	}
	return enrolled, nil
}

// vet compares the views that are meant for p, who may be new, with everyone.
func (g *Gallery) vet(p store.Person, views []View) (warning string, doubt Doubt) {
	own := float32(-1)
	for _, v := range views {
		if r := g.index.Compare(p.ID, v.Sample); r.Owner != "" {
			own = max(own, r.Excess())
		}
		for _, other := range g.Rank(v.Sample, 2) {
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
