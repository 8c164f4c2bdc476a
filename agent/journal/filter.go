package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"lintel/agent/event"
)

// Filter chooses events. What is left empty allows any.
type Filter struct {
	// Person is an id.
	Person, Camera, Door string
	Types                []event.Type
	// Since is included, and Until is not.
	Since, Until time.Time
}

// Terms is a filter as people type it. Each of Types may be a list with commas.
type Terms struct {
	Person, Camera, Door, Since, Until string
	Types                              []string
}

// Filter reads the terms. Times without a zone are in that of now.
func (t Terms) Filter(now time.Time) (f Filter, err error) {
	f = Filter{Person: strings.TrimSpace(t.Person), Camera: strings.TrimSpace(t.Camera), Door: strings.TrimSpace(t.Door)}
	for kind := range strings.FieldsFuncSeq(strings.Join(t.Types, ","), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		known := event.Type(strings.ToLower(kind))
		if !slices.Contains(event.Types(), known) {
			return f, fmt.Errorf("%q is not one of the types %v", kind, event.Types())
		}
		f.Types = append(f.Types, known)
	}
	if f.Since, _, err = parseMoment(t.Since, now); err != nil {
		return f, fmt.Errorf("since %w", err)
	}
	if _, f.Until, err = parseMoment(t.Until, now); err != nil {
		return f, fmt.Errorf("until %w", err)
	}
	if !f.Until.IsZero() && f.Until.Before(f.Since) {
		return f, fmt.Errorf("since (%s) is later than until (%s)", f.Since.Format(time.DateTime), f.Until.Format(time.DateTime))
	}
	return f, nil
}

// Allows reports whether the event is among those chosen.
func (f Filter) Allows(e event.Event) bool {
	at := e.Time.Truncate(time.Millisecond) // as it is stored
	return (f.Person == "" || e.Person != nil && e.Person.ID == f.Person) &&
		(f.Camera == "" || e.Camera == f.Camera) && (f.Door == "" || e.Door == f.Door) &&
		(len(f.Types) == 0 || slices.Contains(f.Types, e.Type)) &&
		!at.Before(f.Since) && (f.Until.IsZero() || at.Before(f.Until))
}

// sieve returns Allows for a record, which spares a search the decoding of the
// journal. A key with its quotes cannot stand inside a JSON string, so no value
// is taken for another's.
func (f Filter) sieve() func(record []byte) bool {
	type field struct {
		key    []byte
		values [][]byte
	}
	var fields []field
	want := func(key string, values ...string) {
		wanted := field{key: []byte(key)}
		for _, v := range values {
			if v != "" {
				wanted.values = append(wanted.values, quoted(v))
			}
		}
		if wanted.values != nil {
			fields = append(fields, wanted)
		}
	}
	var types []string
	for _, t := range f.Types {
		types = append(types, string(t))
	}
	// A key's first quote is left out, as a search is slow that starts with so common a byte.
	want(`type":`, types...)
	want(`camera":`, f.Camera)
	want(`door":`, f.Door)
	want(`person":{"id":`, f.Person)
	since, until := quotedTime(f.Since), quotedTime(f.Until)
	return func(record []byte) bool {
		if !f.Since.IsZero() || !f.Until.IsZero() {
			_, at, _ := bytes.Cut(record, []byte(`time":`))
			at = at[:min(len(at), len(since))] // times sort as text
			if bytes.Compare(at, since) < 0 || !f.Until.IsZero() && bytes.Compare(at, until) >= 0 {
				return false
			}
		}
		return !slices.ContainsFunc(fields, func(wanted field) bool {
			_, value, _ := bytes.Cut(record, wanted.key)
			return !slices.ContainsFunc(wanted.values, func(v []byte) bool { return bytes.HasPrefix(value, v) })
		})
	}
}

// quotedTime rounds up to the millisecond, to which events are stored.
func quotedTime(t time.Time) []byte { return quoted(event.Time{Time: t.Add(time.Millisecond - 1)}) }

func quoted[T string | event.Time](value T) []byte {
	text, _ := json.Marshal(value) // neither kind can fail
	return text
}
