package eval

import (
	"cmp"
	"math"
	"slices"
)

const folds = 10

// Trial is one comparison.
type Trial struct {
	Score   float32
	Genuine bool
}

// Missed is the trial of a comparison that could not be made. It is wrong at
// every threshold, whichever the truth.
func Missed(genuine bool) Trial {
	if genuine {
		return Refused(true)
	}
	return Trial{float32(math.Inf(1)), false}
}

// Refused is a trial that no threshold accepts. Where false accepts are fixed
// at a rate, a missed face is this: were its every pair a false accept, one
// picture would use up the whole allowance.
func Refused(genuine bool) Trial { return Trial{float32(math.Inf(-1)), genuine} }

// Accuracy splits the trials into ten runs, and scores each at the threshold
// that is best on the other nine.
func Accuracy(trials []Trial) float64 {
	right := 0
	for fold := range folds {
		start, end := fold*len(trials)/folds, (fold+1)*len(trials)/folds
		right += rightAt(trials[start:end], bestThreshold(slices.Concat(trials[:start], trials[end:])))
	}
	return share(right, len(trials))
}

// BestAccuracy scores the trials at the one threshold that suits them best.
func BestAccuracy(trials []Trial) (accuracy float64, threshold float32) {
	threshold = bestThreshold(slices.Clone(trials))
	return share(rightAt(trials, threshold), len(trials)), threshold
}

func rightAt(trials []Trial, threshold float32) (right int) {
	for _, t := range trials {
		if t.rightAt(threshold) {
			right++
		}
	}
	return right
}

func (t Trial) rightAt(threshold float32) bool { return (t.Score > threshold) == t.Genuine }

// bestThreshold lies midway in the gap between scores that parts the trials best.
func bestThreshold(trials []Trial) float32 {
	slices.SortFunc(trials, func(a, b Trial) int { return cmp.Compare(a.Score, b.Score) })
	cosine := func(score float32) float32 { return max(-1, min(1, score)) }
	best, gain, bestGain := float32(-1), 0, 0
	for i, t := range trials {
		if gain++; t.Genuine {
			gain -= 2
		}
		next := float32(math.Inf(1))
		if i+1 < len(trials) {
			next = trials[i+1].Score
		}
		if next > t.Score && gain > bestGain {
			best, bestGain = (cosine(t.Score)+cosine(next))/2, gain
		}
	}
	return best
}
