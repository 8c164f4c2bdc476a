package compreface

import (
	"lintel/face"
	"lintel/inference/match"
)

// Clients draw their line at 0.5 (CompreFace's advice) or 0.6 (Double Take, which
// also shows a name from 0.4). No similarity falls between these two bounds, so
// all of those lines are Lintel's own.
const (
	mostUnnamed = 0.39
	leastNamed  = 0.8
	// shortfall is how far below its threshold a score has no similarity left.
	shortfall = 0.5
)

func similarity(r match.Result) float32 {
	within := func(share float32) float32 { return max(0, min(1, share)) }
	switch {
	case r.Accepted():
		return face.Rounded(leastNamed + (1-leastNamed)*within(r.Excess()/max(1-r.Threshold, 1e-3)))
	case r.Owner == "":
		return 0
	}
	return face.Rounded(mostUnnamed * within(1+r.Excess()/shortfall))
}
