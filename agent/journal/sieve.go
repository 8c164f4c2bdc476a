package journal

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"lintel/agent/event"
	"lintel/store"
)

// A key with its quotes cannot stand inside a JSON string, so no value is taken
// for another's. The first quote is left out, as a search is slow that starts with so common a byte.
const (
	timeKey   = `time":`
	typeKey   = `type":`
	cameraKey = `camera":`
	doorKey   = `door":`
	personKey = `person":{"id":`
)

// valueOf returns the record from the key's value on.
func valueOf(record []byte, key string) []byte {
	_, value, _ := bytes.Cut(record, []byte(key))
	return value
}

// timeOf sorts as text.
func timeOf(record []byte) []byte {
	at := valueOf(record, timeKey)
	return at[:min(len(at), timeSize)]
}

// sieve is a Filter for records, which spares a search the decoding of the journal.
type sieve struct {
	fields []field
	// since and until are nil if they were not given.
	since, until []byte
}

// field is a key, and the values of which it must have one.
type field struct {
	key    string
	values [][]byte
}

// scan reads the records that the filter allows, from a place in the journal.
func (f Filter) scan(from uint64, back bool) store.Scan {
	s := sieve{since: quotedTime(f.Since), until: quotedTime(f.Until)}
	var types []string
	for _, t := range f.Types {
		types = append(types, string(t))
	}
	s.want(typeKey, types...)
	s.want(cameraKey, f.Camera)
	s.want(doorKey, f.Door)
	s.want(personKey, f.Person)
	return store.Scan{From: from, Back: back, Sieve: s.fits, MayFit: s.mayFit}
}

func (s *sieve) want(key string, values ...string) {
	wanted := field{key: key}
	for _, v := range values {
		if v != "" {
			wanted.values = append(wanted.values, quoted(v))
		}
	}
	if wanted.values != nil {
		s.fields = append(s.fields, wanted)
	}
}

func (s sieve) fits(record []byte) bool {
	at := timeOf(record)
	return s.meets(at, at) && s.hasEach(func(key string, value []byte) bool { return bytes.HasPrefix(valueOf(record, key), value) })
}

// meets reports whether any time from earliest to latest is wanted.
func (s sieve) meets(earliest, latest []byte) bool {
	return bytes.Compare(latest, s.since) >= 0 && (s.until == nil || bytes.Compare(earliest, s.until) < 0)
}

func (s sieve) hasEach(has func(key string, value []byte) bool) bool {
	return !slices.ContainsFunc(s.fields, func(f field) bool {
		return !slices.ContainsFunc(f.values, func(value []byte) bool { return has(f.key, value) })
	})
}

// quotedTime rounds up to the millisecond, to which events are stored.
func quotedTime(t time.Time) []byte {
	if t.IsZero() {
		return nil
	}
	return quoted(event.Time{Time: t.Add(time.Millisecond - 1)})
}

func quoted[T string | event.Time](value T) []byte {
	text, _ := json.Marshal(value) // neither kind can fail
	return text
}
