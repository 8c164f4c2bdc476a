// Package gallery knows who is enrolled, and whether a face is one of them.
package gallery

import (
	"cmp"
	"math"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"lintel/agent/owners"
	"lintel/agent/refusal"
	"lintel/inference/match"
	"lintel/store"
)

const maxNameLength = 200

// Person is someone who is enrolled.
type Person struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Templates int    `json:"templates"`
}

// Gallery holds in memory what a search and a list need of the store's people.
// A change is stored first, and counts from the moment that its call returns.
type Gallery struct {
	// Level is how strictly faces are matched.
	Level match.Level
	// Reembedded, if set, is told how many templates Reembed has brought over to a model.
	Reembedded func(model string, templates int)
	// Withholds, if set, says whose face no search may name.
	Withholds func(person string) bool

	people *store.People
	// changing is held across the disk's wait, mu only across the change in
	// memory, so that a search never waits for the disk. Either is enough to read.
	changing sync.Mutex
	mu       sync.RWMutex
	byID     map[string]*Person
	byName   owners.Index[string]
	index    *match.Index
	// listing is made when it is first needed, under listed, which a change takes
	// before mu. So a list waits for no disk, and no search waits for a list.
	listed  sync.Mutex
	listing listing
}

// Load reads everyone from the store.
func Load(people *store.People, level match.Level) (*Gallery, error) {
	g := &Gallery{Level: level, people: people, byID: map[string]*Person{}, byName: owners.Index[string]{}, index: match.NewIndex(level)}
	return g, people.Each(func(p store.Person) error {
		g.set(p.ID, &p)
		return nil
	})
}

// People lists everyone, by name.
func (g *Gallery) People() []Person {
	return g.Page(Query{Limit: math.MaxInt}).People
}

// Count is how many people are enrolled.
func (g *Gallery) Count() int {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return len(g.byID)
}

// Get returns the person of that id, if they are still enrolled.
func (g *Gallery) Get(id string) (Person, bool) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	if p := g.byID[id]; p != nil {
		return *p, true
	}
	return Person{}, false
}

// Name returns the name of the person of that id, if they are still enrolled.
func (g *Gallery) Name(id string) (string, bool) {
	p, ok := g.Get(id)
	return p.Name, ok
}

// Find returns the person of that name, or else of that id.
func (g *Gallery) Find(name string) (Person, error) {
	name, err := CleanName(name)
	if err != nil {
		return Person{}, err
	}
	if p, ok := g.Named(name); ok {
		return p, nil
	}
	if p, ok := g.Get(name); ok {
		return p, nil
	}
	if p := g.unreadable(name); p != nil {
		return *p, nil
	}
	g.mu.RLock()
	defer g.mu.RUnlock()
	return Person{}, cmp.Or(g.ambiguity(name), refusal.NotFound.Errorf("nobody is enrolled as %q; `lintel people list` shows who is", name))
}

// Named returns the person of a name that is clean, if there is just one.
func (g *Gallery) Named(name string) (Person, bool) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	if id, ok := g.byName.Sole(name); ok {
		return *g.byID[id], true
	}
	return Person{}, false
}

// set makes stored the record in memory of that id. nil removes it.
func (g *Gallery) set(id string, stored *store.Person) {
	var p *Person
	var templates []match.Packed
	if stored != nil {
		p = new(summary(stored))
		for _, t := range stored.Templates {
			templates = append(templates, match.Packed{ID: t.ID, Model: t.Model, Embedding: t.Embedding, Traits: t.Traits})
		}
	}
	old := g.byID[id]
	g.listed.Lock()
	defer g.listed.Unlock()
	g.listing.replace(old, p)
	g.mu.Lock()
	defer g.mu.Unlock()
	if old != nil {
		delete(g.byID, id)
		g.byName.Remove(old.Name, id)
	}
	if p != nil {
		g.byID[id] = p
		g.byName.Add(p.Name, id)
	}
	g.index.SetPacked(id, templates)
}

// CleanName gives the one spelling of a name that keyboards and file systems
// write in several ways.
func CleanName(name string) (string, error) {
	name = norm.NFC.String(strings.TrimSpace(name))
	switch {
	case name == "":
		return "", refusal.Invalid.Errorf("the name is empty")
	case utf8.RuneCountInString(name) > maxNameLength: // first, as the next error repeats it
		return "", refusal.Invalid.Errorf("the name is longer than %d characters", maxNameLength)
	case !utf8.ValidString(name):
		return "", refusal.Invalid.Errorf("the name %q is not UTF-8 text", name)
	}
	return name, nil
}

// Likeness is the same for names that differ only in case, accents and spaces.
func Likeness(name string) string { return strings.Join(strings.Fields(fold(name)), "") }

func summary(p *store.Person) Person {
	return Person{ID: p.ID, Name: p.Name, Templates: len(p.Templates)}
}
