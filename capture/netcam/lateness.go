package netcam

import (
	"time"

	"lintel/capture/wire"
)

const (
	// maxLateness is how long video may be held up on its way, and still be shown as the present.
	maxLateness = time.Second
	// Only a silence this long adds lateness, since some cameras' timestamps run
	// slow for good when they lower their frame rate in the dark.
	minSilence = 250 * time.Millisecond
	videoClock = 90_000
)

var errHeldUp = &wire.Fault{Cause: "the video was held up on its way, so it was dropped; check the network, and the board's load"}

// lateness follows how far a stream has fallen behind its own timestamps. What
// comes after a stall comes in a rush, and would pass for the present: a door
// would open for someone who has left.
type lateness struct {
	arrived time.Time
	stamp   uint32
	behind  time.Duration
}

// tooLate takes each packet's time of arrival and its RTP timestamp.
func (l *lateness) tooLate(arrived time.Time, stamp uint32) bool {
	if !l.arrived.IsZero() {
		silence := arrived.Sub(l.arrived)
		if lost := silence - time.Duration(int32(stamp-l.stamp))*time.Second/videoClock; lost < 0 || silence >= minSilence {
			l.behind = max(0, l.behind+lost)
		}
	}
	l.arrived, l.stamp = arrived, stamp
	return l.behind > maxLateness
}

// cadence stands in for timestamps, which MJPEG lacks: each picture is taken to
// be due at the stream's usual pace.
type cadence struct {
	arrived time.Time
	usual   time.Duration
}

// tooLate takes each picture's time of arrival.
func (c *cadence) tooLate(arrived time.Time) bool {
	last := c.arrived
	if c.arrived = arrived; last.IsZero() {
		return false
	}
	silence := arrived.Sub(last)
	if c.usual == 0 {
		c.usual = silence
	}
	late := silence > c.usual+maxLateness
	// The pace falls at once and rises slowly, as some cameras send in bursts.
	c.usual = max(silence, c.usual-c.usual/8)
	return late
}
