package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"lintel/store"
)

const (
	// settleDelay lets deliveries share a write. A crash within it costs only
	// some repeats on the backlog topic.
	settleDelay = time.Second
	retryDelay  = time.Second
	// writeBatch keeps a retry cheap, and lets a little room on the disk be of use.
	writeBatch = 1024
)

// Begin records on the disk, even a full one, that Lintel is running. From then
// on an event that is lost leaves a gap, so call it before a door can open.
func (l *Log) Begin() {
	l.begin.Do(func() {
		marked, err := l.disk.SetRunning(true)
		if l.setRunning(true) || marked {
			l.gap("Lintel did not stop cleanly, or could not write its journal, so its last events may be missing")
		}
		if err != nil && l.Flush() != nil {
			l.log.Error("nothing can be written to the data folder, so the events of this run may be lost without a trace", "error", err)
		}
	})
}

// Run writes events to the disk until ctx ends, and then writes what is left.
// A failing disk is a health event; it is an error only in that last write.
func (l *Log) Run(ctx context.Context) error {
	l.Begin()
	for ctx.Err() == nil {
		if l.Flush() != nil {
			sleep(ctx, retryDelay, nil)
			continue
		}
		select {
		case <-ctx.Done():
		case <-l.appended:
		case <-l.disk.Renewed():
			l.setRunning(true) // which calls for a write
		case <-l.settled:
			sleep(ctx, settleDelay, l.appended)
		}
	}
	return l.end()
}

// EndWithGap is for a copy of a journal that was running: its end is a gap, but no crash.
func (l *Log) EndWithGap(reason string) error {
	l.gap(reason)
	return l.end()
}

// end records a clean stop, once everything is on the disk.
func (l *Log) end() error {
	l.setRunning(false)
	l.writing.Lock() // until the mark is cleared, which a straggler may have to undo
	defer l.writing.Unlock()
	if err := l.flush(); err != nil {
		return err
	}
	_, err := l.disk.SetRunning(false)
	return err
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
	return l.flush()
}

func (l *Log) flush() error {
	for {
		more, err := l.write()
		if failing := err != nil; failing != l.failing {
			l.failing, more = failing, true
			if failing {
				l.health(FaultJournal, true, fmt.Sprintf("the journal cannot be written, so events wait in memory: %v", err))
			} else {
				l.health(FaultJournal, false, "the journal is being written again")
			}
		}
		if err != nil {
			return fmt.Errorf("write the journal: %w", err)
		}
		if !more {
			return nil
		}
	}
}

// write saves some of what has changed, and tells whether it has left or made more.
func (l *Log) write() (more bool, err error) {
	l.mu.Lock()
	waiting, current, dirty := l.memoryAfter(l.written), l.state, l.dirty
	records := recordsOf(waiting[:min(len(waiting), writeBatch)])
	more, l.dirty = len(records) < len(waiting), false
	l.mu.Unlock()
	if len(records) == 0 && !dirty {
		return false, nil
	}

	var pruning store.Pruning
	current.Running = current.Running || more
	saved, err := json.Marshal(current)
	if err == nil {
		pruning, err = l.disk.Write(records, saved)
	}

	l.mu.Lock()
	if err != nil {
		l.dirty = true
		l.mu.Unlock()
		return false, err
	}
	if len(records) > 0 {
		l.written = records[len(records)-1].Seq
	}
	l.forget()
	undelivered := slices.ContainsFunc(pruning.Deleted, func(seq uint64) bool { return l.state.Settled.skip(seq-1) < seq })
	l.mu.Unlock()

	if undelivered {
		l.settle(span{0, pruning.Floor})
		l.gap("the journal is full, and its oldest events were deleted before they could be delivered")
	}
	for _, b := range pruning.Breaks {
		l.gap(b.String())
	}
	return more || undelivered || pruning.Breaks != nil, nil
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
