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
		return Trial{float32(math.Inf(-1)), true}
	}
	return Trial{float32(math.Inf(1)), false}
}

// Accuracy splits the trials into ten runs, and scores each at the threshold
// that is best on the other nine.
func Accuracy(trials []Trial) float64 {
	right := 0
	for fold := range folds {
		start, end := fold*len(trials)/folds, (fold+1)*len(trials)/folds
		threshold := bestThreshold(slices.Concat(trials[:start], trials[end:]))
		for _, t := range trials[start:end] {
			if (t.Score > threshold) == t.Genuine {
				right++
			}
		}
	}
	return float64(right) / float64(len(trials))
}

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
