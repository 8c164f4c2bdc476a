package journal

import (
	"encoding/json"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"lintel/agent/event"
	"lintel/store"
)

// clockSlack is how far in the future an event's time may lie before the wall
// clock is taken to have been set back.
const clockSlack = 500 * time.Millisecond

// maxReason keeps a long error message from swelling the journal.
const maxReason = 500

// entry is an event as it is kept. Only the record reaches the disk.
type entry struct {
	store.Record
	name string
	// deadline is the event's expiry on the monotonic clock, which no other
	// run shares. It is zero in an entry that was read from the disk.
	deadline time.Time
}

func newEntry(e event.Event, now time.Time) (en entry, err error) {
	en.deadline, en.Minor = now.Add(min(e.Expires.Sub(now), event.Lifetime)), isMinor(e)
	if e.Person != nil {
		en.name, e.Person = e.Person.Name, &event.Person{ID: e.Person.ID}
	}
	if len(e.Reason) > maxReason {
		e.Reason = strings.ToValidUTF8(e.Reason[:maxReason], "") + "…"
	}
	e.Seq = 0 // the record has it
	en.Data, err = json.Marshal(e)
	return en, err
}

// isMinor is true of the events that anybody can cause without end, by standing
// in front of the door. No flood of them may cost the door its history.
func isMinor(e event.Event) bool {
	return e.Type == event.Unknown || e.Type == event.Unusable || e.Type == event.Spoof || e.Type == event.Denied && e.Person == nil
}

// event decodes the entry. A fresh one has its name at hand; any other asks
// names, so that a person's removal reaches it.
func (en entry) event(names Names) (e event.Event, err error) {
	// This decoder takes half the time of the standard one, which is most of an export's.
	if err := jsonv2.Unmarshal(en.Data, &e); err != nil {
		return e, err
	}
	if e.Seq = en.Seq; e.Person != nil {
		if time.Now().Before(en.deadline) {
			e.Person.Name = en.name
		} else if name, ok := names.Name(e.Person.ID); ok {
			e.Person.Name = name
		}
	}
	return e, nil
}

// timeLeft is how long an event may still be acted on, given what is left by
// the monotonic clock and by the wall clock. Where they differ, one of them has
// jumped or stood still, and the answer errs towards late.
func timeLeft(monotonic, wall time.Duration) time.Duration {
	if wall > monotonic+clockSlack {
		return 0
	}
	return max(0, min(monotonic, wall))
}
