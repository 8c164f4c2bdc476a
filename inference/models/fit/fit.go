// Package fit puts an embedder's cosines and lengths on the scales of the
// reference model, from what both make of the same faces.
package fit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"lintel/face"
)

const (
	// MinPeople is the fewest that a scale is fitted on.
	MinPeople = 30
	// MinRepeats is the fewest of them who must be seen twice.
	MinRepeats = 10

	// The tail is the highest of strangers' pairs: this share, or this many if that is fewer.
	tailShare, tailPairs = 0.01, 100
	// The tail is widened by caution over the root of the number of people,
	// which covers its error from one sample to another.
	caution = 2.0

	// usualThreshold is a score near those that decide a match.
	usualThreshold = 0.42
	// To the reference, a pair above twinCosine is one person under two names,
	// and one above copyCosine is one picture twice.
	twinCosine, copyCosine = 0.5, 0.95
)

// Observation is the raw outputs of both models for one face.
type Observation struct {
	Person         string
	Reference, Own []float32
}

// Evidence is what a scale rests on.
type Evidence struct {
	People int `json:"people"`
	Faces  int `json:"faces"`
	// Recall is the share of same-person pairs that reach a usual threshold.
	Recall          float32 `json:"recall"`
	ReferenceRecall float32 `json:"reference_recall"`
}

// ErrBlind means that a model does not tell people apart.
var ErrBlind = errors.New("the model does not tell people apart")

// pairs holds cosines, in the same order for both models.
type pairs struct{ reference, own []float64 }

func (p *pairs) add(reference, own float32) {
	p.reference, p.own = append(p.reference, float64(reference)), append(p.own, float64(own))
}

// Scale maps the mean and the upper tail of the model's cosines between
// strangers onto the reference's. It errs on the strict side, the more so the
// fewer the people, and never asks for a lower cosine than the reference does.
func Scale(faces []Observation) (face.Scale, Evidence, error) {
	same, strangers, people, repeats := compare(faces)
	if people < MinPeople || repeats < MinRepeats || len(strangers.own) < people*(people-1)/4 {
		return face.Scale{}, Evidence{}, fmt.Errorf("there are usable faces of %d people, %d of them in two different photos; "+
			"thresholds need at least %d and %d, who all look different, and gain from a few hundred", people, repeats, MinPeople, MinRepeats)
	}
	referenceMean, referenceReach := spread(strangers.reference)
	mean, reach := spread(strangers.own)
	slope := max(1, reach/referenceReach) * (1 + caution/math.Sqrt(float64(people)))
	scale := face.Scale{Shift: float32(max(0, mean-slope*referenceMean)), Stretch: float32(slope - 1)}

	e := Evidence{People: people, Faces: len(faces), Recall: passing(same.own, scale), ReferenceRecall: passing(same.reference, face.Scale{})}
	// The test leaves the caution out, or a sound model would fail it on a small sample.
	plain := face.Scale{Shift: scale.Shift, Stretch: float32(max(1, reach/referenceReach) - 1)}
	switch recall := passing(same.own, plain); {
	case e.ReferenceRecall < 0.5:
		return face.Scale{}, e, errors.New("most photos that share a folder do not show the same person; give each person a folder of their own")
	case recall < e.ReferenceRecall/2:
		return face.Scale{}, e, fmt.Errorf("%w: at a safe threshold it recognises %.0f%% of these people's other photos, where mbf recognises %.0f%%",
			ErrBlind, 100*recall, 100*e.ReferenceRecall)
	}
	return scale, e, nil
}

func compare(faces []Observation) (same, strangers pairs, people, repeats int) {
	var reference, own []face.Embedding
	seen, seenTwice := map[string]bool{}, map[string]bool{}
	for i, f := range faces {
		reference, own, seen[f.Person] = append(reference, face.Unit(f.Reference)), append(own, face.Unit(f.Own)), true
		for k, other := range faces[:i] {
			switch cosine := reference[i].Cosine(reference[k]); {
			case f.Person == other.Person && cosine < copyCosine:
				seenTwice[f.Person] = true
				same.add(cosine, own[i].Cosine(own[k]))
			case f.Person != other.Person && cosine < twinCosine:
				strangers.add(cosine, own[i].Cosine(own[k]))
			}
		}
	}
	return same, strangers, len(seen), len(seenTwice)
}

// spread is the mean of cosines in Fisher's z, and how far above it their tail lies.
func spread(cosines []float64) (mean, reach float64) {
	z := make([]float64, len(cosines))
	for i, c := range cosines {
		z[i] = math.Atanh(max(-1, min(1, c)))
	}
	slices.Sort(z)
	mean = average(z)
	return mean, average(z[max(len(z)-tailPairs, int(float64(len(z))*(1-tailShare))):]) - mean
}

func passing(cosines []float64, scale face.Scale) (share float32) {
	for _, c := range cosines {
		if scale.Score(float32(c)) >= usualThreshold {
			share++
		}
	}
	return share / float32(len(cosines))
}

// minCorrelation is how closely a model's lengths must follow the reference's to be believed.
const minCorrelation = 0.7

// Length returns the model's output length that answers to each of the
// reference's, unless the two do not rise and fall together. Some of the faces
// must be spoilt ones.
func Length(faces []Observation) (toOwn func(reference float32) float32, ok bool) {
	var lengths pairs
	for _, o := range faces {
		lengths.add(face.Unit(o.Reference).Cosine(o.Reference), face.Unit(o.Own).Cosine(o.Own))
	}
	x, y := lengths.reference, lengths.own
	slope := math.Sqrt(covariance(y, y) / covariance(x, x))
	correlation := covariance(x, y) / covariance(x, x) / slope
	// Rounding alone can make the lengths of a normalised output vary a little.
	varies := math.Sqrt(covariance(y, y)) > 0.01*average(y)
	return func(reference float32) float32 { return float32(average(y) + slope*(float64(reference)-average(x))) },
		varies && correlation >= minCorrelation
}

func average(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

func covariance(x, y []float64) (sum float64) {
	meanX, meanY := average(x), average(y)
	for i := range x {
		sum += (x[i] - meanX) * (y[i] - meanY)
	}
	return sum / float64(len(x))
}
