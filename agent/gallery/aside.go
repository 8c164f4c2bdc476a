package gallery

import "lintel/store"

// SetAside frees a person's name for somebody else, by giving them one that holds
// their id. Unlike Rename, it lets that be longer than a name may be.
func (g *Gallery) SetAside(id, name string) (Person, error) {
	return g.edit(func() (store.Person, error) { return g.people.Rename(id, name) })
}
