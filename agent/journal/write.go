package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

const (
	// settleDelay lets deliveries share a write. A crash within it costs only
	// some repeats on the backlog topic.
	settleDelay = time.Second
	retryDelay  = time.Second
)

// Run writes events to the disk until ctx ends, and then writes what is left.
// A failing disk is a health event; it is an error only in that last write.
func (l *Log) Run(ctx context.Context) error {
	if unclean := l.setRunning(true); unclean {
		l.gap("Lintel did not stop cleanly, so its last events may be missing")
	}
	for ctx.Err() == nil {
		if l.Flush() != nil {
			sleep(ctx, retryDelay, nil)
			continue
		}
		select {
		case <-ctx.Done():
		case <-l.appended:
		case <-l.settled:
			sleep(ctx, settleDelay, l.appended)
		}
	}
	l.setRunning(false)
	return l.Flush()
}

func sleep(ctx context.Context, d time.Duration, interrupt <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-interrupt:
	case <-time.After(d):
	}
}

func (l *Log) setRunning(running bool) (was bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	was = l.state.Running
	l.state.Running, l.stopped, l.dirty = running, !running, true
	return was
}

// Flush returns once the events and deliveries so far are on the disk.
func (l *Log) Flush() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	for {
		reported, err := l.write()
		if failing := err != nil; failing != l.failing {
			l.failing, reported = failing, true
			if failing {
				l.health(FaultJournal, true, fmt.Sprintf("the journal cannot be written, so events wait in memory: %v", err))
			} else {
				l.health(FaultJournal, false, "the journal is being written again")
			}
		}
		if err != nil {
			return fmt.Errorf("write the journal: %w", err)
		}
		if !reported {
			return nil
		}
	}
}

// write saves whatever has changed, and tells whether it has reported a gap.
func (l *Log) write() (reported bool, err error) {
	l.mu.Lock()
	records, last, current, dirty := recordsOf(l.memoryAfter(l.written)), l.last, l.state, l.dirty
	l.dirty = false
	l.mu.Unlock()
	if len(records) == 0 && !dirty {
		return false, nil
	}

	var pruned uint64
	saved, err := json.Marshal(current)
	if err == nil {
		pruned, err = l.disk.Write(records, saved)
	}

	l.mu.Lock()
	if err != nil {
		l.dirty = true
		l.mu.Unlock()
		return false, err
	}
	l.written = last
	l.forget()
	undelivered := l.state.Settled.skip(0) < pruned
	l.mu.Unlock()

	if undelivered {
		l.settle(span{0, pruned})
		l.gap("the journal is full, and its oldest events were deleted before they could be delivered")
	}
	return undelivered, nil
}

// forget drops from memory the oldest events that are both written and late.
func (l *Log) forget() {
	now, n := time.Now(), 0
	for n < len(l.memory) && l.memory[n].Seq <= l.written && !now.Before(l.memory[n].deadline) {
		n++
	}
	l.memory = slices.Delete(l.memory, 0, n)
}

func (l *Log) settle(s span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.state.Settled.skip(s.After) < s.Last {
		l.state.Settled, l.dirty = l.state.Settled.with(s), true
		wake(l.settled)
	}
}
