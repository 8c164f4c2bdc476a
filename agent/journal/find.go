package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"lintel/agent/event"
	"lintel/store"
)

// scanBatch is how many records a search takes from the disk at a time, and
// scanRoom holds them as a rule. Beside a large gallery, garbage is dear to collect.
const scanBatch, scanRoom = 256, 128 << 10

// ErrIncomplete means that some events were left out, as they could not be read.
var ErrIncomplete = errors.New("some events could not be read; `lintel events verify` says which")

// Find returns up to n events that came before a place in the journal, the
// newest first, and the place to go on from if there are more. Place 0 is the
// end. A person who has been removed has an id and no name. With ErrIncomplete
// come the events that could be read.
func (l *Log) Find(f Filter, before uint64, n int) (events []event.Event, next uint64, _ error) {
	err := l.decode(f.scan(before, true), func(e event.Event) bool {
		if len(events) == n {
			next = e.Seq + 1
			return false
		}
		events = append(events, e)
		return true
	})
	return events, next, err
}

// All stands for no limit in a Selection.
const All = -1

// Selection is a stretch of the events that fit a filter.
type Selection struct {
	Filter
	// Last is how many past events are wanted.
	Last int
	// ThisRun leaves out those from before Lintel last started.
	ThisRun bool
	// Follow goes on with the events to come.
	Follow bool
}

// Each calls fn with the selected events, the oldest first, and holds few in
// memory. It stops at fn's first error. ErrIncomplete comes only at the end.
func (l *Log) Each(ctx context.Context, s Selection, fn func(event.Event) error) (failure error) {
	end := l.newest()
	var from uint64
	var damage error
	if s.Last != All {
		from, damage = l.startOfLast(s.Last, end, s.Filter)
	}
	if s.ThisRun {
		from = max(from, l.start)
	}
	damage = cmp.Or(l.decode(s.scan(from, false), func(e event.Event) bool {
		if e.Seq <= end {
			failure = cmp.Or(fn(e), ctx.Err())
		}
		return failure == nil && e.Seq < end
	}), damage)
	if failure != nil || !s.Follow {
		return cmp.Or(failure, damage)
	}
	return l.follow(ctx, end, func(e event.Event) error {
		if !s.Allows(e) {
			return nil
		}
		return fn(e)
	})
}

// startOfLast is the place that the last n records up to end come after.
func (l *Log) startOfLast(n int, end uint64, f Filter) (from uint64, err error) {
	if from = end; n > 0 {
		err = l.scan(f.scan(end+1, true), func(r store.Record) bool {
			from, n = r.Seq-1, n-1
			return n > 0
		})
	}
	return from, err
}

func (l *Log) decode(s store.Scan, more func(event.Event) bool) (damage error) {
	err := l.scan(s, func(r store.Record) bool {
		e, err := entry{Record: r}.event(l.names)
		damage = cmp.Or(damage, incomplete(err))
		return err != nil || more(e)
	})
	return cmp.Or(err, damage)
}

// scan goes through memory and disk as one, for as long as more returns true.
// more must not keep a record's data.
func (l *Log) scan(s store.Scan, more func(store.Record) bool) (damage error) {
	// Taken first, so that a write meanwhile cannot move a record out of the scan's way.
	l.mu.Lock()
	unwritten := recordsOf(l.memoryAfter(l.written))
	l.mu.Unlock()
	each := func(records []store.Record) bool {
		for _, r := range records {
			if s.Passed(r.Seq) {
				if s.From = r.Seq; s.Sieve(r.Data) && !more(r) {
					return false
				}
			}
		}
		return true
	}
	if s.Limit, s.Room = scanBatch, make([]byte, scanRoom); s.Back {
		if slices.Reverse(unwritten); !each(unwritten) {
			return nil
		}
	}
	for {
		records, next, err := l.disk.Scan(s)
		if damage = cmp.Or(damage, incomplete(err)); !each(records) {
			return damage
		}
		if next == 0 || !s.Passed(next) && len(records) == 0 {
			break
		}
		s.From = next
	}
	each(unwritten)
	return damage
}

func incomplete(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w (%w)", ErrIncomplete, err)
}
