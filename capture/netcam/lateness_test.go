package netcam

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOnlyVideoThatWasHeldUpIsLate(t *testing.T) {
	// Each frame is milliseconds after the last: by its arrival, and by its timestamp.
	type frames = [][2]int
	for name, c := range map[string]struct {
		frames frames
		late   bool
	}{
		"steady":                       {slices.Repeat(frames{{40, 40}}, 500), false},
		"one frame in two seconds":     {slices.Repeat(frames{{2010, 2000}, {1990, 2000}}, 50), false},
		"slow timestamps in the dark":  {slices.Repeat(frames{{160, 40}}, 500), false},
		"B-frames":                     {slices.Repeat(frames{{40, 120}, {40, -80}, {40, 40}, {40, 80}}, 100), false},
		"hiccups that are caught up":   {slices.Repeat(append(frames{{840, 40}}, slices.Repeat(frames{{0, 40}}, 20)...), 20), false},
		"a camera that pauses":         {frames{{40, 40}, {4000, 4000}}, false},
		"a timestamp that jumps back":  {frames{{40, 40}, {40, -60_000}}, false},
		"a stall":                      {frames{{40, 40}, {1100, 40}}, true},
		"a link that is far too small": {slices.Repeat(frames{{300, 40}}, 6), true},
	} {
		var l lateness
		at, stamp, late := time.Unix(1, 0), uint32(math.MaxUint32-5000), false
		for _, f := range c.frames {
			at, stamp = at.Add(time.Duration(f[0])*time.Millisecond), stamp+uint32(f[1]*videoClock/1000)
			late = l.tooLate(at, stamp) || late
		}
		require.Equal(t, c.late, late, name)
	}
}

func TestPicturesWithoutTimestampsAreLateByTheirOwnPace(t *testing.T) {
	for name, c := range map[string]struct {
		gaps []int
		late bool
	}{
		"steady":                       {slices.Repeat([]int{40}, 500), false},
		"one in two seconds":           {slices.Repeat([]int{2010, 1990}, 50), false},
		"down to one a second if idle": {append(slices.Repeat([]int{66}, 50), 1000, 1000), false},
		"in pairs":                     {slices.Repeat([]int{2000, 1}, 50), false},
		"a stall":                      {[]int{40, 40, 1100}, true},
		"a stall long after a hiccup":  {slices.Concat([]int{40, 900}, slices.Repeat([]int{40}, 50), []int{1100}), true},
	} {
		var pace cadence
		at := time.Unix(1, 0)
		late := pace.tooLate(at)
		for _, gap := range c.gaps {
			at = at.Add(time.Duration(gap) * time.Millisecond)
			late = pace.tooLate(at) || late
		}
		require.Equal(t, c.late, late, name)
	}
}
