package journal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"lintel/agent/event"
	"lintel/store"
)

// readBatch is how many records are read from the disk at a time.
const readBatch = 64

// Item is an event on its way out.
type Item struct {
	event.Event
	deadline time.Time
	// covers is the event, and the lost ones just before it.
	covers span
}

// TimeLeft is how long the event may still be acted on. It is zero once the
// event is late, and in doubt: after a restart, or a jump of the wall clock.
func (it Item) TimeLeft() time.Duration {
	if it.deadline.IsZero() {
		return 0
	}
	return timeLeft(time.Until(it.deadline), time.Until(it.Expires.Round(0)))
}

// Reader goes through a stretch of the log in order, for one goroutine.
type Reader struct {
	log *Log
	// The stretch still to read is above after, up to and including end.
	after, end uint64
	// delivering is set when settled events are to be passed over.
	delivering bool
	fromDisk   []entry
}

// Undelivered divides the events that await delivery between two readers, so
// that a fresh one never queues behind the backlog. backlog ends with io.EOF;
// live begins with the oldest fresh event, and goes on with those to come.
func (l *Log) Undelivered() (backlog, live *Reader) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, split := time.Now(), l.beforeMemory()
	for _, en := range l.memory {
		if now.Before(en.deadline) {
			break
		}
		split = en.Seq
	}
	return &Reader{log: l, end: split, delivering: true}, &Reader{log: l, after: split, end: math.MaxUint64, delivering: true}
}

// Delivered records that the broker has taken an item of Undelivered's readers.
func (l *Log) Delivered(it Item) { l.settle(it.covers) }

// Waiting counts the events that await delivery.
func (l *Log) Waiting() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	waiting := l.last
	for _, s := range l.state.Settled {
		waiting -= min(waiting, s.Last-s.After)
	}
	return int(waiting)
}

// FromNow returns a reader of the events to come.
func (l *Log) FromNow() *Reader { return l.readAfter(l.newest()) }

func (l *Log) readAfter(seq uint64) *Reader { return &Reader{log: l, after: seq, end: math.MaxUint64} }

func (l *Log) newest() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.last
}

// follow calls fn with each event after seq, until ctx ends (which gives nil) or
// fn fails. A slow follower reads from the disk, and holds nobody up.
func (l *Log) follow(ctx context.Context, seq uint64, fn func(event.Event) error) error {
	for r := l.readAfter(seq); ; {
		it, err := r.Next(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // the end of ctx is how following ends
		}
		if err == nil {
			err = fn(it.Event)
		}
		if err != nil {
			return err
		}
	}
}

// Next returns the next event. It heeds ctx only when it has to wait for one.
func (r *Reader) Next(ctx context.Context) (Item, error) {
	for from := r.after; ; {
		en, err := r.nextEntry(ctx)
		if errors.Is(err, io.EOF) {
			r.log.settle(span{from, r.end}) // whatever was passed over is lost
		}
		if err != nil {
			return Item{}, err
		}
		e, err := en.event(r.log.names)
		if err == nil {
			return Item{Event: e, deadline: en.deadline, covers: span{from, en.Seq}}, nil
		}
		r.unreadable(err)
	}
}

func (r *Reader) nextEntry(ctx context.Context) (entry, error) {
	l := r.log
	for {
		l.mu.Lock()
		if r.delivering {
			r.after = l.state.Settled.skip(r.after)
		}
		onDisk, grown := l.beforeMemory(), l.grown
		var next entry
		if rest := l.memoryAfter(r.after); len(rest) > 0 {
			next = rest[0]
		}
		l.mu.Unlock()

		switch {
		case r.after >= r.end:
			return entry{}, io.EOF
		case r.after < onDisk:
			if en, ok := r.nextOnDisk(min(onDisk, r.end)); ok {
				return en, nil
			}
		case next.Seq != 0:
			r.after = next.Seq
			return next, nil
		default:
			select {
			case <-grown:
			case <-ctx.Done():
				return entry{}, ctx.Err()
			}
		}
	}
}

// nextOnDisk gives the very next entry if the disk has it. Otherwise it moves
// on over what is missing, no further than limit.
func (r *Reader) nextOnDisk(limit uint64) (entry, bool) {
	for len(r.fromDisk) > 0 && r.fromDisk[0].Seq <= r.after {
		r.fromDisk = r.fromDisk[1:]
	}
	if len(r.fromDisk) == 0 {
		records, _, err := r.log.disk.Scan(store.Scan{From: r.after, Limit: readBatch})
		if err != nil {
			r.unreadable(err)
		}
		for _, record := range records {
			r.fromDisk = append(r.fromDisk, entry{Record: record})
		}
	}
	if len(r.fromDisk) == 0 {
		r.after = limit
		return entry{}, false
	}
	if en := r.fromDisk[0]; en.Seq == r.after+1 {
		r.after = en.Seq
		return en, true
	}
	r.after = min(limit, r.fromDisk[0].Seq-1)
	return entry{}, false
}

func (r *Reader) unreadable(err error) {
	if r.delivering {
		r.log.gap(fmt.Sprintf("some events could not be read from the journal: %v", err))
	}
}
