package match

import (
	"math"

	"lintel/face"
)

// Level is how much risk of a false accept the user takes.
type Level string

// The security levels.
const (
	Relaxed  Level = "relaxed"
	Standard Level = "standard"
	Strict   Level = "strict"
)

// Levels lists them, the most lenient first.
func Levels() []Level { return []Level{Relaxed, Standard, Strict} }

// Among unrelated photos, a stranger reaches scoreAtOneIn100000 once in that many
// comparisons, and each tenfold is ten times as rare.
const (
	scoreAtOneIn100000 = 0.32
	tenfold            = 0.045
)

// What a comparison's circumstances add to its threshold. docs/accuracy.md has
// the evidence for each.
const (
	// least holds however small the gallery, since relatives are not unrelated.
	least = 0.38
	// One camera and one light make strangers alike.
	forSharing = 0.19
	// Two faint faces drift towards one another, and two masks are alike.
	forFaintness, forTwoMasks = 0.03, 0.1
	// A clear face and a faint or masked one score low together, strangers included.
	forUnlikeViews = -0.03
	// The embedder learnt from colour.
	forInfrared = 0.03
	// Nothing else lowers a threshold.
	leastSurcharge = forUnlikeViews
)

// LeastThreshold is the lowest that any comparison has, at any level.
const LeastThreshold = least - tenfold + leastSurcharge

func (l Level) tenfolds() float32 {
	switch l {
	case Relaxed:
		return -1
	case Strict:
		return 1
	default:
		return 0
	}
}

// base is the threshold between clear, unrelated photos. Every template is one
// more chance for a stranger, so past some hundreds it rises to hold their
// chance against all of them at one in 5,000.
func (l Level) base(templates int) float32 {
	needed := scoreAtOneIn100000 + tenfold*float32(math.Log10(5000*float64(max(1, templates))/1e5))
	return max(least, needed) + tenfold*l.tenfolds()
}

// Odds estimates one in how many strangers is named, from one photo, when that
// many templates are enrolled. It rests on photos of unrelated people, and claims
// no more than those can show.
func (l Level) Odds(templates int) int {
	const provable = 100_000
	oneComparison := 1e5 * math.Pow(10, float64((l.base(templates)-scoreAtOneIn100000)/tenfold))
	odds := min(provable, oneComparison/float64(max(1, templates)))
	unit := math.Pow(10, math.Floor(math.Log10(odds)))
	return int(math.Round(odds/unit) * unit)
}

// surcharge is what the traits of the two sides add to the base.
func (l Level) surcharge(template, probe *face.Traits) float32 {
	shared := l.sharing(template, probe)
	sum := forSharing*shared + forFaintness*face.Ramp(template.Clarity, 1, 0.7)*face.Ramp(probe.Clarity, 1, 0.7)
	unlike := face.Ramp(max(template.Clarity-probe.Clarity, probe.Clarity-template.Clarity), 0.05, 0.3)
	switch {
	case template.Masked && probe.Masked:
		sum, unlike = sum+forTwoMasks, 0
	case probe.Masked:
		unlike = 1
	}
	sum += forUnlikeViews * unlike * (1 - shared)
	if probe.Grey {
		sum += forInfrared
	}
	// Look-alikes on one camera leave no room to relax.
	return sum - min(0, tenfold*l.tenfolds())*shared
}
