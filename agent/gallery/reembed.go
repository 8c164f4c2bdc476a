package gallery

import (
	"errors"
	"maps"
	"slices"

	"lintel/face"
	"lintel/store"
)

// Stale is a template that another model made.
type Stale struct {
	Person   Person
	Template string

	people *store.People
}

// Crop is the picture that the template was made from. It is empty if that was
// not kept, or is damaged.
func (s Stale) Crop() (face.Image, error) {
	crop, err := s.people.Crop(s.Person.ID, s.Template)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrDamaged) {
		return face.Image{}, nil
	}
	return crop, err
}

// Reembed brings every template over to a model, in one transaction. embed is
// called only if there is work, and returns the new embeddings by template id.
// A template that it leaves out is returned. That one stays as it is, and
// matches nothing until its own model is used again.
func (g *Gallery) Reembed(model string, embed func([]Stale) (map[string]face.Embedding, error)) (left []Stale, err error) {
	g.changing.Lock()
	defer g.changing.Unlock()
	var stale []Stale
	for owner, template := range g.index.NotOf(model) {
		stale = append(stale, Stale{*g.byID[owner], template, g.people})
	}
	if stale == nil {
		return nil, nil
	}
	embeddings, err := embed(stale)
	if err != nil {
		return nil, err
	}
	owners := map[string]bool{}
	for _, s := range stale {
		if _, ok := embeddings[s.Template]; ok {
			owners[s.Person.ID] = true
		} else {
			left = append(left, s)
		}
	}
	if len(owners) == 0 {
		return left, nil
	}
	changed, err := g.people.Reembed(slices.Sorted(maps.Keys(owners)), model, embeddings)
	for _, p := range changed {
		g.set(p.ID, &p)
	}
	if err == nil && g.Reembedded != nil {
		g.Reembedded(model, len(stale)-len(left))
	}
	return left, err
}
