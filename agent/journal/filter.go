package journal

import (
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
