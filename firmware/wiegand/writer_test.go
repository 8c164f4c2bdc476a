package wiegand

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

type fakeLine func(active bool) error

func (l fakeLine) Set(active bool) error { return l(active) }
func (fakeLine) Close() error            { return nil }

func TestPulsesThatAreHeldUpAreCounted(t *testing.T) {
	for _, c := range []struct {
		// stalls holds up the n'th change of level.
		stalls map[int]time.Duration
		misses int
	}{
		{nil, 0},
		{map[int]time.Duration{7: 50 * time.Microsecond}, 0},
		{map[int]time.Duration{7: 70 * time.Microsecond, 52: time.Millisecond}, 2},
		{map[int]time.Duration{8: 21 * time.Millisecond}, 2}, // A wide pulse, and so a late bit after it.
	} {
		var now time.Time
		var changes int
		l := fakeLine(func(bool) error {
			changes++
			now = now.Add(c.stalls[changes])
			return nil
		})
		w := Writer{format: Bits26, lines: [2]line{l, l}, now: func() time.Time {
			now = now.Add(time.Microsecond)
			return now
		}}
		timing, err := w.Send(Card(0xD41B81))
		require.Equal(t, c.misses, timing.Misses)
		require.Equal(t, c.misses > 0, errors.Is(err, ErrMissed))
		require.GreaterOrEqual(t, timing.WidestPulse, pulseWidth)
		require.Equal(t, 2*26, changes, "the card goes once, and whole")
	}
}

// BenchmarkSend shows what the scheduler does to pulses. A cheap system call stands in for the chip.
func BenchmarkSend(b *testing.B) {
	l := fakeLine(func(bool) error {
		_, err := unix.Getpriority(unix.PRIO_PROCESS, 0)
		return err
	})
	w := Writer{format: Bits26, lines: [2]line{l, l}, now: time.Now}
	var missed int
	for b.Loop() {
		if _, err := w.Send(Card(0xD41B81)); err != nil {
			missed++
		}
	}
	b.ReportMetric(100*float64(missed)/float64(b.N), "%cards-missed")
}
