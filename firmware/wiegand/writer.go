package wiegand

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"lintel/firmware/gpio"
)

// What Lintel aims for, and the most that panels are specified to take.
const (
	pulseWidth, widestPulse = 40 * time.Microsecond, 100 * time.Microsecond
	bitGap, longestGap      = 2 * time.Millisecond, 20 * time.Millisecond
	// rest keeps two cards from running together.
	rest = 4 * frameGap
)

// ErrMissed means that a card was sent, but not within the limits of time.
var ErrMissed = errors.New("the panel may not have read the card")

// Timing is what was measured of one frame. Each figure includes the calls to
// the kernel, so the wires saw no more.
type Timing struct {
	WidestPulse, LongestGap time.Duration
	// Misses counts the bits whose pulse, or the gap before it, was over its limit.
	Misses int
}

// Framer is a Card, or a card of another length that brings its own frame.
type Framer interface {
	Frame(Format) (Frame, error)
}

type line interface {
	Set(active bool) error
	Close() error
}

// Writer presents cards to a panel.
type Writer struct {
	format Format
	lines  [2]line
	now    func() time.Time

	mu   sync.Mutex
	free time.Time
}

// OpenWriter claims the pins, at their idle level.
func OpenWriter(out Out) (*Writer, error) {
	d0, err := gpio.OpenOutput(out.Pins()[0])
	if err != nil {
		return nil, err
	}
	d1, err := gpio.OpenOutput(out.Pins()[1])
	if err != nil {
		return nil, errors.Join(err, d0.Close())
	}
	return &Writer{format: out.Bits, lines: [2]line{d0, d1}, now: time.Now}, nil
}

// Send blocks for about 2 ms a bit. After ErrMissed it does not send again:
// most panels will have read the card, and some act on a second swipe.
func (w *Writer) Send(card Framer) (Timing, error) {
	frame, err := card.Frame(w.format)
	if err != nil {
		return Timing{}, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	time.Sleep(time.Until(w.free))
	defer func() { w.free = time.Now().Add(rest) }()
	defer hurry()()

	var timing Timing
	previous := w.now()
	for i := range frame.Len {
		pause(bitGap)
		began, risen, ended, err := w.pulse(w.lines[frame.Bit(i)])
		if err != nil {
			return timing, err
		}
		width, gap := ended.Sub(began), risen.Sub(previous)
		if i == 0 {
			gap = 0
		}
		if width > widestPulse || gap > longestGap {
			timing.Misses++
		}
		timing.WidestPulse, timing.LongestGap, previous = max(timing.WidestPulse, width), max(timing.LongestGap, gap), began
	}
	if timing.Misses > 0 {
		return timing, fmt.Errorf("%w: %d of %d bits were out of time (widest pulse %v of %v allowed, longest gap %v of %v); give Lintel real-time priority with LimitRTPRIO=1, or use OSDP",
			ErrMissed, timing.Misses, frame.Len, timing.WidestPulse.Round(time.Microsecond), widestPulse, timing.LongestGap.Round(time.Microsecond), longestGap)
	}
	return timing, nil
}

// pulse spins, because no sleep is that short.
func (w *Writer) pulse(l line) (began, risen, ended time.Time, err error) {
	began = w.now()
	err = l.Set(true)
	risen = w.now()
	for w.now().Sub(risen) < pulseWidth {
		continue
	}
	err = errors.Join(err, l.Set(false))
	return began, risen, w.now(), err
}

// hurry puts the caller ahead of inference, if the process may do so. If not, the timing will tell.
func hurry() (relax func()) {
	runtime.LockOSThread()
	usual, err := unix.SchedGetAttr(0, 0)
	hurried := err == nil && unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_FIFO, Priority: 1}, 0) == nil
	return func() {
		if hurried {
			_ = unix.SchedSetAttr(0, usual, 0)
		}
		runtime.UnlockOSThread()
	}
}

// pause sleeps in the kernel. Go's timers would wake it from a thread with no priority.
func pause(d time.Duration) {
	left := unix.NsecToTimespec(int64(d))
	for errors.Is(unix.Nanosleep(&left, &left), unix.EINTR) {
		continue
	}
}

// Close waits for a card that is being sent, and gives the pins up.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return errors.Join(w.lines[0].Close(), w.lines[1].Close())
}
