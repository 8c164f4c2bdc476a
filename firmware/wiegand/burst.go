package wiegand

import (
	"errors"
	"slices"
	"time"

	"lintel/firmware/gpio"
)

const (
	// frameGap of silence ends a frame. Bits come 20 ms apart at most.
	frameGap = 25 * time.Millisecond
	// sameMoment is half of the shortest step from one bit to the next.
	sameMoment = 100 * time.Microsecond
	// mostPulses bounds what is kept of a line that never falls silent.
	mostPulses = 256
)

// Why a burst of pulses is no frame.
var (
	ErrNoise = errors.New("noise on the reader's wires; see that D0 and D1 do not touch, that the grounds are joined, and that the lock has its diode")
	ErrLost  = errors.New("the board was too busy, and lost some of the reader's pulses; try again")
)

// burst is the pulses since the last silence.
type burst struct {
	pulses []gpio.Edge
	last   time.Time
	err    error
}

func (b *burst) add(pulse gpio.Edge) {
	if pulse.At.After(b.last) {
		b.last = pulse.At
	}
	if pulse.AfterLoss {
		b.err = ErrLost
	}
	if len(b.pulses) == mostPulses {
		b.err = ErrNoise
		return
	}
	b.pulses = append(b.pulses, pulse)
}

// end is when silence completes the burst: never, if it has not begun.
func (b *burst) end() time.Time {
	if len(b.pulses) == 0 {
		return time.Time{}
	}
	return b.last.Add(frameGap)
}

// endsBefore reports whether the pulse begins another burst. Lost pulses only look like silence.
func (b *burst) endsBefore(pulse gpio.Edge) bool {
	return len(b.pulses) > 0 && pulse.At.After(b.end()) && !pulse.AfterLoss
}

func (b *burst) reading() Reading {
	r := Reading{At: b.last}
	switch frame, err := b.frame(); {
	case err != nil:
		r.Err = err
	case frame.Len == 4 || frame.Len == 8:
		r.Key, r.Err = frame.Key()
	case frame.Len < 24 || frame.Len > 64:
		r.Err = ErrNoise
	default:
		r.Frame = frame
	}
	return r
}

func (b *burst) frame() (Frame, error) {
	// Each line has its own thread in the kernel, so pulses may be queued out of order.
	slices.SortStableFunc(b.pulses, func(x, y gpio.Edge) int { return x.At.Compare(y.At) })
	var frame Frame
	var previous gpio.Edge
	for i, pulse := range b.pulses {
		switch {
		case i == 0 || pulse.At.Sub(previous.At) >= sameMoment:
			frame, previous = Frame{frame.Value<<1 | uint64(pulse.Line), frame.Len + 1}, pulse
		case pulse.Line != previous.Line:
			return Frame{}, ErrNoise
		}
	}
	return frame, b.err
}
