package delegate

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// A way to run a network must clear all of these to replace the one that holds the place.
const (
	leastGain       = 0.15
	leastSaving     = 100 * time.Microsecond
	mostProcessorUp = 0.35
)

// pace is the shortest run in each of two heats, and what one run costs all cores together.
type pace struct {
	heats     [2]time.Duration
	processor time.Duration
}

func (p pace) best() time.Duration { return min(p.heats[0], p.heats[1]) }

// faster holds only if the challenger's worse heat is well ahead of the holder's better one.
func (p pace) faster(holder pace) bool {
	saving := holder.best() - max(p.heats[0], p.heats[1])
	return saving >= leastSaving && float64(saving) >= leastGain*float64(holder.best())
}

func (p pace) frugal(holder pace) bool {
	return float64(p.processor) <= (1+mostProcessorUp)*float64(holder.processor)
}

// entrant is a way to run a network.
type entrant struct {
	Timing
	pace
	run func() error
	// clock is what it is timed by.
	clock int32
}

func now(clock int32) time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(clock, &t) // It fails only for a process that has ended, whose runs fail too.
	return time.Duration(t.Nano())
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// processClock counts the processor time of all of a process's threads.
func processClock(pid int) int32 { return int32(^pid<<3 | 2) }

// race times the entrants by turns, so that whatever disturbs one disturbs all.
func race(ctx context.Context, entrants ...*entrant) error {
	const fewestRuns, mostRuns, heatLength = 3, 12, 400 * time.Millisecond
	runtime.LockOSThread() // for the thread's clock
	defer runtime.UnlockOSThread()
	for heat := range 2 {
		start := time.Now()
		for i := 0; i < fewestRuns || i < mostRuns && time.Since(start) < heatLength; i++ {
			for _, e := range entrants {
				before := now(e.clock)
				if err := cmp.Or(ctx.Err(), e.run()); err != nil {
					return err
				}
				if took := now(e.clock) - before; i == 0 || took < e.heats[heat] {
					e.heats[heat] = took
				}
			}
		}
	}
	for _, e := range entrants {
		e.processor, e.Milliseconds = e.best(), milliseconds(e.best())
	}
	return nil
}

// weigh finds what a run costs the processes with those clocks. It rests after
// each as a door does, because idle threads spin for a while before they sleep.
func (e *entrant) weigh(clocks ...int32) error {
	const runs, rest = 5, 20 * time.Millisecond
	spent := func() (sum time.Duration) {
		for _, clock := range clocks {
			sum += now(clock)
		}
		return sum
	}
	time.Sleep(rest)
	before := spent()
	for range runs {
		if err := e.run(); err != nil {
			return err
		}
		time.Sleep(rest)
	}
	e.processor = (spent() - before) / runs
	return nil
}
