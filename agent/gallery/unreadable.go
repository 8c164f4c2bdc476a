package gallery

import (
	"errors"

	"lintel/store"
)

// unreadable stands in for somebody whose record is damaged, so that they can be removed by their id. It is nil for any other.
func (g *Gallery) unreadable(id string) *Person {
	if !store.IsID(id, "p") {
		return nil
	}
	if _, err := g.people.Get(id); !errors.Is(err, store.ErrDamaged) {
		return nil
	}
	return &Person{ID: id, Name: id}
}
