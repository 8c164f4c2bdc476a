package gallery

import (
	"slices"

	"lintel/face"
	"lintel/inference/match"
)

// Result is the enrolled person nearest to a face. Nearest is not the same as
// right: only Accepted says that.
type Result struct {
	match.Result
	// Person has no ID if nobody could be compared.
	Person Person
}

// Search finds the person nearest to a face.
func (g *Gallery) Search(probe face.Sample) Result {
	if ranked := g.Rank(probe, 1); len(ranked) > 0 {
		return ranked[0]
	}
	return Result{}
}

// Rank returns up to count people, the nearest first. Someone who is withheld is
// left out only afterwards, so that their face is not taken for the next most like it.
func (g *Gallery) Rank(probe face.Sample, count int) []Result {
	return slices.DeleteFunc(g.rankAll(probe, count), func(r Result) bool { return g.withholds(r.Person.ID) })
}

func (g *Gallery) withholds(person string) bool { return g.Withholds != nil && g.Withholds(person) }

func (g *Gallery) rankAll(probe face.Sample, count int) (ranked []Result) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	for _, r := range g.index.Rank(probe, count) {
		ranked = append(ranked, Result{r, *g.byID[r.Owner]})
	}
	return ranked
}

// Compare checks a face against one person, as though nobody else were enrolled.
func (g *Gallery) Compare(person string, probe face.Sample) Result {
	if g.withholds(person) {
		return Result{}
	}
	g.mu.RLock()
	defer g.mu.RUnlock()
	if r := g.index.Compare(person, probe); r.Owner != "" {
		return Result{r, *g.byID[r.Owner]}
	}
	return Result{}
}

// Odds estimates, for each security level, one in how many strangers would be named.
func (g *Gallery) Odds() map[match.Level]int {
	g.mu.RLock()
	defer g.mu.RUnlock()
	odds := map[match.Level]int{}
	for _, level := range match.Levels() {
		odds[level] = level.Odds(g.index.Size())
	}
	return odds
}
