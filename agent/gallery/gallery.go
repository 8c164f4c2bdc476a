// Package gallery knows who is enrolled, and whether a face is one of them.
package gallery

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"lintel/face"
	"lintel/store"
)

const (
	maxNameLength = 200
	// maxTemplates bounds a person's templates: each is one more chance for a stranger.
	maxTemplates = 100
)

// Person is someone who is enrolled.
type Person struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Templates int    `json:"templates"`
}

// Gallery holds the store's people in memory. A change is stored first, and
// counts from the moment that its call returns.
type Gallery struct {
	people *store.People
	// changing is held across the disk's wait, mu only across the change in
	// memory, so that a search never waits for the disk.
	changing sync.Mutex
	mu       sync.RWMutex
	byName   map[string]*store.Person
}

// Load reads everyone from the store.
func Load(people *store.People) (*Gallery, error) {
	g := &Gallery{people: people, byName: map[string]*store.Person{}}
	return g, people.Each(func(p store.Person) error {
		g.byName[p.Name] = &p
		return nil
	})
}

// People lists everyone, by name.
func (g *Gallery) People() []Person {
	g.mu.RLock()
	list := make([]Person, 0, len(g.byName))
	for _, p := range g.byName {
		list = append(list, summary(p))
	}
	g.mu.RUnlock()
	slices.SortFunc(list, func(a, b Person) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

// Enrolment is the views of one person that one file gave.
type Enrolment struct {
	Name string
	// Source is a digest of the file, so that enrolling it again adds nothing.
	Source string
	Views  []View
}

// View is a sample with the aligned crop that it was made from.
type View struct {
	face.Sample
	Crop face.Image
}

// Enrolled is the outcome of an enrolment.
type Enrolled struct {
	Person Person
	Added  int
}

// Enrol adds views to the person of that name, who is created if need be.
func (g *Gallery) Enrol(e Enrolment) (Enrolled, error) {
	name, err := CleanName(e.Name)
	if err != nil {
		return Enrolled{}, err
	}
	g.changing.Lock()
	defer g.changing.Unlock()

	additions := make([]store.Enrolment, len(e.Views))
	for i, v := range e.Views {
		template := store.Template{Model: v.Model, Embedding: v.Embedding, Traits: v.Traits, Source: e.Source, Added: time.Now()}
		additions[i] = store.Enrolment{Template: template, Crop: v.Crop}
	}
	var stored store.Person
	switch p := g.byName[name]; {
	case p == nil:
		stored, err = g.people.Create(name, additions...)
	case slices.ContainsFunc(p.Templates, func(t store.Template) bool { return t.Source == e.Source }):
		return Enrolled{Person: summary(p)}, nil
	case len(p.Templates)+len(additions) > maxTemplates:
		err = fmt.Errorf("%q has %d templates, and %d is the limit; a few good photos are enough", name, len(p.Templates), maxTemplates)
	default:
		stored, err = g.people.Add(p.ID, additions...)
	}
	if err != nil {
		return Enrolled{}, err
	}
	g.set(name, &stored)
	return Enrolled{Person: summary(&stored), Added: len(additions)}, nil
}

// Remove erases the person of that name.
func (g *Gallery) Remove(name string) (Person, error) {
	name, err := CleanName(name)
	if err != nil {
		return Person{}, err
	}
	g.changing.Lock()
	defer g.changing.Unlock()
	p := g.byName[name]
	if p == nil {
		return Person{}, fmt.Errorf("nobody is enrolled as %q; `lintel people list` shows who is", name)
	}
	// The face stops matching at once, and comes back only if its key outlived a failure.
	g.set(name, nil)
	if err := g.people.Remove(p.ID); err != nil {
		if _, kept := g.people.Name(p.ID); kept {
			g.set(name, p)
		}
		return Person{}, fmt.Errorf("removing %q: %w", name, err)
	}
	return summary(p), nil
}

func (g *Gallery) set(name string, p *store.Person) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if p == nil {
		delete(g.byName, name)
	} else {
		g.byName[name] = p
	}
}

// CleanName gives the one spelling of a name that keyboards and file systems
// write in several ways.
func CleanName(name string) (string, error) {
	name = norm.NFC.String(strings.TrimSpace(name))
	switch {
	case name == "":
		return "", errors.New("the name is empty")
	case !utf8.ValidString(name):
		return "", fmt.Errorf("the name %q is not UTF-8 text", name)
	case utf8.RuneCountInString(name) > maxNameLength:
		return "", fmt.Errorf("the name is longer than %d characters", maxNameLength)
	}
	return name, nil
}

func summary(p *store.Person) Person {
	return Person{ID: p.ID, Name: p.Name, Templates: len(p.Templates)}
}
