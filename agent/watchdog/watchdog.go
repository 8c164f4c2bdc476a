// Package watchdog feeds a supervisor's watchdog, but only while each of the
// daemon's loops goes round. A loop that waits for an absent camera still does.
package watchdog

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Dog watches loops. Its zero value watches none yet.
type Dog struct {
	mu    sync.Mutex
	loops []*Loop
}

// Loop is one that is being watched.
type Loop struct {
	name    string
	dog     *Dog
	stalled atomic.Bool
}

// Watch adds a loop, which must Turn every few seconds until it has Ended.
func (d *Dog) Watch(name string) *Loop {
	l := &Loop{name: name, dog: d}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.loops = append(d.loops, l)
	return l
}

// Turn says that the loop has gone round.
func (l *Loop) Turn() { l.stalled.Store(false) }

// Ended says that it no longer runs.
func (l *Loop) Ended() {
	l.dog.mu.Lock()
	defer l.dog.mu.Unlock()
	l.dog.loops = slices.DeleteFunc(l.dog.loops, func(other *Loop) bool { return other == l })
}

// Run feeds a watchdog that bites after that long without food, until ctx ends.
func (d *Dog) Run(ctx context.Context, bitesAfter time.Duration, feed func(), log *slog.Logger) error {
	const checks = 6
	ticker := time.NewTicker(bitesAfter / checks)
	defer ticker.Stop()
	for missed := 0; ; {
		if stalled := d.check(); stalled == "" {
			feed()
			missed = 0
		} else if missed++; missed == checks/2 {
			log.Error("a part has stopped making progress, so the watchdog is not fed", "part", stalled)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

// check names a loop that has not turned since all of them last had.
func (d *Dog) check() (stalled string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, l := range d.loops {
		if l.stalled.Load() {
			return l.name
		}
	}
	for _, l := range d.loops {
		l.stalled.Store(true)
	}
	return ""
}
