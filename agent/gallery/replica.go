package gallery

import (
	"maps"
	"slices"

	"lintel/store"
)

// Replica is a gallery as a copy of a whole site's, whose changes the caller stores.
type Replica struct{ g *Gallery }

// Replica returns that view of the gallery.
func (g *Gallery) Replica() Replica { return Replica{g} }

// Lock keeps all other changes out. Set needs it.
func (r Replica) Lock() { r.g.changing.Lock() }

// Unlock lets them in again.
func (r Replica) Unlock() { r.g.changing.Unlock() }

// Set makes some people count as they are given, and others as erased.
func (r Replica) Set(people []store.Holding, erased []string) {
	if len(people)+len(erased) > manyPeople/10 {
		r.g.dropListing() // more such batches are on their way
	}
	for _, id := range erased {
		r.g.set(id, nil)
	}
	for i := range people {
		r.g.set(people[i].ID, &people[i].Person)
	}
}

// NotOf lists the ids of those who have a template that another model made.
func (r Replica) NotOf(model string) []string {
	r.g.mu.RLock()
	defer r.g.mu.RUnlock()
	return slices.Collect(maps.Keys(maps.Collect(r.g.index.NotOf(model))))
}

// Templates counts everyone's.
func (r Replica) Templates() int {
	r.g.mu.RLock()
	defer r.g.mu.RUnlock()
	return r.g.index.Size()
}
