package gpiotest

import (
	"slices"
	"time"

	"lintel/firmware/wiegand"
)

// Wires is a Wiegand cable on two lines of one chip. It idles high.
type Wires [2]*Line

// Wires finds D0 and D1.
func (b *Board) Wires(d0, d1 string) Wires { return Wires{b.Line(d0), b.Line(d1)} }

// Send is a reader sending frames. It returns when the silence after the last has passed.
func (w Wires) Send(frames ...wiegand.Frame) {
	w[0].board.mu.Lock()
	at := time.Now()
	var edges []byte
	for _, frame := range frames {
		for i := range frame.Len {
			l := w[frame.Bit(i)]
			edges = slices.Concat(edges, l.drive(Level{false, at}), l.drive(Level{true, at.Add(50 * time.Microsecond)}))
			at = at.Add(time.Millisecond)
		}
		at = at.Add(30 * time.Millisecond)
	}
	w[0].queue(edges)
	w[0].board.mu.Unlock()
	time.Sleep(time.Until(at))
}

// Type is a 4-bit keypad sending digits, * and #.
func (w Wires) Type(keys string) {
	var frames []wiegand.Frame
	for _, key := range keys {
		frames = append(frames, wiegand.Frame{Value: uint64(slices.Index([]rune("0123456789*#"), key)), Len: 4})
	}
	w.Send(frames...)
}

// Received is a panel's view: every low pulse so far, as one frame.
func (w Wires) Received() (frame wiegand.Frame) {
	type pulse struct {
		bit uint64
		at  time.Time
	}
	var pulses []pulse
	for bit, l := range w {
		for _, level := range l.Levels() {
			if !level.High {
				pulses = append(pulses, pulse{uint64(bit), level.At})
			}
		}
	}
	slices.SortFunc(pulses, func(a, b pulse) int { return a.at.Compare(b.at) })
	for _, p := range pulses {
		frame = wiegand.Frame{Value: frame.Value<<1 | p.bit, Len: frame.Len + 1}
	}
	return frame
}
