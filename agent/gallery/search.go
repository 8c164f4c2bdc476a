package gallery

import "lintel/face"

// Result is the enrolled person nearest to a face. Nearest is not the same as
// right: only Accepted says that.
type Result struct {
	// Person has no ID if nobody could be compared.
	Person Person
	// Score is the cosine against that person's nearest template, and
	// Threshold what it has to reach.
	Score, Threshold float32
	// RunnerUp is the best score of anybody else.
	RunnerUp float32
}

const (
	// Threshold is the cosine that a face must reach.
	Threshold = 0.55
	// margin is the lead that it must have over the runner-up.
	margin = 0.08
)

// Accepted reports whether the face is this person's, beyond doubt.
func (r Result) Accepted() bool { return r.Within(0) && r.Score-r.RunnerUp >= margin }

// Within reports whether the score is at most slack below the threshold.
func (r Result) Within(slack float32) bool { return r.Person.ID != "" && r.Score >= r.Threshold-slack }

// Search compares a face with every template of the same model.
func (g *Gallery) Search(probe face.Sample) Result {
	g.mu.RLock()
	defer g.mu.RUnlock()
	best := Result{Threshold: Threshold}
	for _, p := range g.byName {
		var score float32
		for _, t := range p.Templates {
			if t.Model == probe.Model {
				score = max(score, t.Embedding.Cosine(probe.Embedding))
			}
		}
		if score > best.Score {
			best.Person, best.Score, best.RunnerUp = summary(p), score, best.Score
		} else {
			best.RunnerUp = max(best.RunnerUp, score)
		}
	}
	return best
}
