package gallery

import (
	"cmp"
	"fmt"

	"lintel/agent/refusal"
	"lintel/store"
)

// ErrNobody is the error for an id that is nobody's.
var ErrNobody = refusal.NotFound.Errorf("there is no such person; they may have been removed")

// Add lists a new person, who has no template yet.
func (g *Gallery) Add(name string) (Person, error) {
	return g.edit(func() (store.Person, error) {
		name, err := g.freeName(name, "")
		if err != nil {
			return store.Person{}, err
		}
		return g.people.Create(name)
	})
}

// Admit lists many new people at once, whose names are clean and differ. save
// is to store them, and is called only if nobody has one of their names.
func (g *Gallery) Admit(people []store.Person, save func() error) error {
	if len(people) == 0 {
		return save()
	}
	g.changing.Lock()
	defer g.changing.Unlock()
	for _, p := range people {
		if _, err := g.freeName(p.Name, ""); err != nil {
			return err
		}
	}
	if err := save(); err != nil {
		return err
	}
	for _, p := range people {
		if len(people) > manyPeople {
			g.dropListing()
		}
		g.set(p.ID, &p)
	}
	return nil
}

// Rename gives a person a name that nobody else has.
func (g *Gallery) Rename(id, name string) (Person, error) {
	return g.edit(func() (store.Person, error) {
		name, err := g.freeName(name, id)
		if err != nil {
			return store.Person{}, err
		}
		return g.people.Rename(id, name)
	})
}

// RemoveTemplates deletes some of a person's templates. Without any, the person
// stays listed and is never recognised.
func (g *Gallery) RemoveTemplates(id string, templates ...string) (Person, error) {
	return g.edit(func() (store.Person, error) { return g.people.RemoveTemplates(id, templates...) })
}

// Remove erases a person.
func (g *Gallery) Remove(id string) (Person, error) {
	g.changing.Lock()
	defer g.changing.Unlock()
	p := cmp.Or(g.byID[id], g.unreadable(id))
	if p == nil {
		return Person{}, ErrNobody
	}
	// The face stops matching at once, and comes back only if its key outlived a failure.
	g.set(id, nil)
	if err := g.people.Remove(id); err != nil {
		if kept, err := g.people.Get(id); err == nil {
			g.set(id, &kept)
		}
		return Person{}, fmt.Errorf("removing %s: %w", id, err) // not the name, as this may reach the journal
	}
	return *p, nil
}

func (g *Gallery) edit(save func() (store.Person, error)) (Person, error) {
	g.changing.Lock()
	defer g.changing.Unlock()
	p, err := save()
	if err != nil {
		return Person{}, err
	}
	g.set(p.ID, &p)
	return summary(&p), nil
}

// freeName cleans a name, which none but the person of that id may have.
func (g *Gallery) freeName(name, id string) (string, error) {
	name, err := CleanName(name)
	if other := g.byName[name]; err == nil && other != "" && other != id {
		err = cmp.Or(g.ambiguity(name), refusal.Conflict.Errorf("somebody is already enrolled as %q; choose another name", name))
	}
	return name, err
}
