package gallery

import (
	"strings"

	"lintel/agent/refusal"
)

// Namesakes tells of each name that two managers have given to two people.
func (g *Gallery) Namesakes() (clashes []error) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	for _, name := range g.byName.Contested() {
		clashes = append(clashes, g.ambiguity(name))
	}
	return clashes
}

// ambiguity is nil unless several people have the name. The caller holds a lock.
func (g *Gallery) ambiguity(name string) error {
	ids := g.byName.All(name)
	if len(ids) < 2 {
		return nil
	}
	return refusal.Conflict.Errorf("%d people are called %q; rename or remove one, giving their id in the place of the name: %s", len(ids), name, strings.Join(ids, " or "))
}
