package eval

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Step is how many trials of each kind have one score.
type Step struct {
	Score             float32
	Genuine, Impostor int
}

// Tally holds trials by score, the highest first. Millions fit once they are binned.
type Tally []Step

// Count tallies trials exactly.
func Count(trials []Trial) (tally Tally) {
	for _, t := range slices.SortedFunc(slices.Values(trials), func(a, b Trial) int { return cmp.Compare(b.Score, a.Score) }) {
		if len(tally) == 0 || tally[len(tally)-1].Score != t.Score {
			tally = append(tally, Step{Score: t.Score})
		}
		tally[len(tally)-1].add(t.Genuine)
	}
	return tally
}

func (s *Step) add(genuine bool) {
	if genuine {
		s.Genuine++
	} else {
		s.Impostor++
	}
}

// Totals counts the trials of each kind.
func (t Tally) Totals() (genuine, impostor int) {
	for _, s := range t {
		genuine, impostor = genuine+s.Genuine, impostor+s.Impostor
	}
	return genuine, impostor
}

// operating is what a threshold accepts of the impostor and the genuine trials.
type operating struct{ far, tar float64 }

// roc lowers the threshold from accepting nothing to accepting everything.
func (t Tally) roc() []operating {
	genuine, impostor := t.Totals()
	curve, right, wrong := make([]operating, 1, len(t)+1), 0, 0
	for _, s := range t {
		right, wrong = right+s.Genuine, wrong+s.Impostor
		curve = append(curve, operating{share(wrong, impostor), share(right, genuine)})
	}
	return curve
}

// TARAt is the most that a threshold accepts of the genuine trials while it
// accepts no more than far of the others.
func (t Tally) TARAt(far float64) (tar float64) {
	for _, p := range t.roc() {
		if p.far <= far {
			tar = p.tar
		}
	}
	return tar
}

// AUC is the area under the ROC.
func (t Tally) AUC() (area float64) {
	curve := t.roc()
	for i, p := range curve[1:] {
		area += (p.far - curve[i].far) * (p.tar + curve[i].tar) / 2
	}
	return area
}

// EER is the rate at which false accepts and false rejects are equal, with
// straight lines between the ROC's points.
func (t Tally) EER() float64 {
	curve := t.roc()
	for i, p := range curve[1:] {
		if past := p.far + p.tar - 1; past >= 0 {
			short := 1 - curve[i].far - curve[i].tar
			return curve[i].far + (p.far-curve[i].far)*short/(short+past)
		}
	}
	return 1
}

// precision lowers the threshold on detections of that many faces. Each
// precision is the best that any equal or greater recall has.
func (t Tally) precision(faces int) (recall, precision []float64) {
	right, all := 0, 0
	for _, s := range t {
		right, all = right+s.Genuine, all+s.Genuine+s.Impostor
		recall, precision = append(recall, share(right, faces)), append(precision, share(right, all))
	}
	for i := len(precision) - 2; i >= 0; i-- {
		precision[i] = max(precision[i], precision[i+1])
	}
	return recall, precision
}

// AP is the area under precision and recall, for detections of that many faces.
func (t Tally) AP(faces int) (area float64) {
	recall, precision := t.precision(faces)
	before := 0.0
	for i, r := range recall {
		area, before = area+(r-before)*precision[i], r
	}
	return area
}

// Rates are shares of genuine trials accepted, by the share of others accepted,
// such as "1e-3". One is nil where the trials are too few to say.
type Rates map[string]*float64

// fewestErrors is how many false accepts a rate must allow to be measurable.
const fewestErrors = 3

// rates gives the TAR at each FAR of one in ten to the power of digits.
func (t Tally) rates(digits ...int) Rates {
	rates := Rates{}
	genuine, impostor := t.Totals()
	for _, d := range digits {
		key := fmt.Sprintf("1e-%d", d)
		rates[key] = nil
		if genuine > 0 && float64(impostor) >= fewestErrors*math.Pow10(d) {
			rates[key] = new(t.TARAt(math.Pow10(-d)))
		}
	}
	return rates
}

// share is part over whole, and zero of nothing.
func share(part, whole int) float64 { return float64(part) / float64(max(1, whole)) }

// Fraction is a share with the counts behind it.
type Fraction struct {
	Count int     `json:"count"`
	Of    int     `json:"of"`
	Share float64 `json:"share"`
}

func (f *Fraction) add(counts bool) {
	if f.Of++; counts {
		f.Count++
	}
	f.Share = share(f.Count, f.Of)
}
