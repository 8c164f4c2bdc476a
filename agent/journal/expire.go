package journal

import (
	"slices"
	"time"

	"lintel/agent/event"
	"lintel/store"
)

// Expiry deletes a log's events by their age, from the oldest.
type Expiry struct {
	Log  *Log
	Disk *store.Journal
}

// each goes through the events that could be deleted. One that is dated after now
// was stamped by a wrong clock, and must not hold up those behind it.
func (x Expiry) each(now time.Time, more func(event.Event) bool) {
	tips, err := x.Disk.Tips()
	if err != nil {
		return // which the log reports
	}
	_ = x.Log.decode(Filter{}.scan(0, false), func(e event.Event) bool { // what cannot be read goes with its neighbours
		return e.Seq < slices.Max(tips) && (slices.Contains(tips, e.Seq) || e.Time.After(now) || more(e))
	})
}

// OldestEvent is the time of the first that can be deleted, or else now.
func (x Expiry) OldestEvent(now time.Time) time.Time {
	oldest := now
	x.each(now, func(e event.Event) bool {
		oldest = e.Time.Time
		return false
	})
	return oldest
}

// ExpireEvents deletes events up to the first that is not from before a time.
func (x Expiry) ExpireEvents(before, now time.Time) error {
	var upTo uint64
	x.each(now, func(e event.Event) bool {
		if e.Time.Before(before) {
			upTo = e.Seq
		}
		return e.Time.Before(before)
	})
	if upTo == 0 {
		return nil
	}
	if err := x.Disk.Expire(upTo); err != nil {
		return err
	}
	l := x.Log
	l.mu.Lock()
	undelivered := l.state.Settled.skip(0) < upTo
	l.mu.Unlock()
	if undelivered {
		l.settle(span{0, upTo})
		l.gap("some events reached the age at which they are deleted before they could be delivered")
	}
	return nil
}
