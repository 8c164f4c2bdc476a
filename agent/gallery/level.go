package gallery

import "lintel/inference/match"

// SetLevel changes how strictly faces are matched.
func (g *Gallery) SetLevel(level match.Level) {
	g.changing.Lock()
	defer g.changing.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.Level = level
	g.index.SetLevel(level)
}
