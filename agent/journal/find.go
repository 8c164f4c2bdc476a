package journal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"lintel/agent/event"
	"lintel/store"
)

// scanBatch is how many records a search reads in one transaction.
const scanBatch = 512

// Filter chooses events. What is left empty allows any.
type Filter struct {
	// Person is an id.
	Person, Camera string
	Types          []event.Type
	// Since is included, and Until is not.
	Since, Until time.Time
}

// Allows reports whether the event is among those chosen.
func (f Filter) Allows(e event.Event) bool {
	return (f.Person == "" || e.Sighting != nil && e.Person != nil && e.Person.ID == f.Person) &&
		(f.Camera == "" || e.Camera == f.Camera) &&
		(len(f.Types) == 0 || slices.Contains(f.Types, e.Type)) &&
		!e.Time.Before(f.Since) && (f.Until.IsZero() || e.Time.Before(f.Until))
}

// sieve returns a test that passes every record that the filter allows, and few
// others. It spares a search the decoding of the whole journal.
func (f Filter) sieve() func(record []byte) bool {
	person, camera := quoted(f.Person), quoted(f.Camera)
	var types [][]byte
	for _, t := range f.Types {
		types = append(types, quoted(t))
	}
	since, until := quoted(event.Time{Time: f.Since}), quoted(event.Time{Time: f.Until})
	return func(record []byte) bool {
		holds := func(text []byte) bool { return bytes.Contains(record, text) }
		_, at, _ := bytes.Cut(record, []byte(`"time":`))
		at = at[:min(len(at), len(since))] // times sort as text
		return bytes.Compare(at, since) >= 0 && (f.Until.IsZero() || bytes.Compare(at, until) <= 0) &&
			(f.Person == "" || holds(person)) && (f.Camera == "" || holds(camera)) && (len(types) == 0 || slices.ContainsFunc(types, holds))
	}
}

func quoted[T ~string | event.Time](value T) []byte {
	text, _ := json.Marshal(value) // neither kind can fail
	return text
}

// Find returns up to n events that came before a place in the journal, the
// newest first, and the place to go on from if there are more. Place 0 is the
// end. A person who has been removed has an id and no name. With an error come
// the events that could be read.
func (l *Log) Find(f Filter, before uint64, n int) (events []event.Event, next uint64, failure error) {
	mayFit := f.sieve()
	for {
		records, err := l.before(before)
		if failure = cmp.Or(failure, err); len(records) == 0 {
			return events, 0, failure
		}
		for _, r := range records {
			if before = r.Seq; !mayFit(r.Data) {
				continue
			}
			switch e, err := (entry{Record: r}).event(l.names); {
			case err != nil:
				failure = cmp.Or(failure, err)
			case !f.Allows(e):
			case len(events) >= n:
				return events, r.Seq + 1, failure
			default:
				events = append(events, e)
			}
		}
	}
}

// before returns some of the records just before seq, the newest first.
func (l *Log) before(seq uint64) ([]store.Record, error) {
	l.mu.Lock()
	records := recordsOf(l.memoryAfter(l.written))
	l.mu.Unlock()
	records = slices.DeleteFunc(records, func(r store.Record) bool { return seq != 0 && r.Seq >= seq })
	if len(records) > 0 {
		slices.Reverse(records)
		return records, nil
	}
	records, err := l.disk.Before(seq, scanBatch)
	// Damage can put records out of order, which must not send a search in circles.
	return slices.DeleteFunc(records, func(r store.Record) bool { return r.Seq == 0 || seq != 0 && r.Seq >= seq }), err
}

// Recent returns the last n events, oldest first, as Find does.
func (l *Log) Recent(n int) ([]event.Event, error) {
	events, _, err := l.Find(Filter{}, 0, n)
	slices.Reverse(events)
	return events, err
}
