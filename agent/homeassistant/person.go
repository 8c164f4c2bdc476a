package homeassistant

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"lintel/agent/event"
)

// longestPause is the most time between two tellings of the last person.
const longestPause = time.Minute

// lastPerson is who was last recognised or let in. It is never retained: a
// person may be removed while the daemon or the broker is down, and nobody could
// then take the name back. It is repeated instead, at growing intervals, as Home
// Assistant subscribes a little after it learns of an entity.
type lastPerson struct {
	event atomic.Pointer[event.Event]

	// Only Run uses these.
	told   lastSeen
	toldAt time.Time
	pause  time.Duration
}

// lastSeen is the message. Its Seen is empty if there is nobody to name.
type lastSeen struct {
	State string `json:"state"`
	Seen  seen   `json:"seen"`
}

type seen struct {
	Person event.Person `json:"person,omitzero"`
	Time   event.Time   `json:"time,omitzero"`
	Camera string       `json:"camera,omitempty"`
	Door   string       `json:"door,omitempty"`
}

func (l *lastPerson) note(e event.Event) {
	if e.Person != nil && (e.Type == event.Match || e.Type == event.Granted) {
		l.event.Store(&e)
	}
}

func (l *lastPerson) repeat() { l.pause = 0 }

func (b *Bridge) tellLastPerson(ctx context.Context) {
	l, now := &b.lastPerson, lastSeen{State: unknown}
	if e := l.event.Load(); e != nil {
		if name, enrolled := b.Names.Name(e.Person.ID); enrolled {
			now = lastSeen{asState(name), seen{event.Person{ID: e.Person.ID, Name: name}, e.Time, e.Camera, e.Door}}
		}
	}
	if now != l.told || !b.MQTT.Connected() {
		l.repeat()
	}
	if time.Since(l.toldAt) >= l.pause && b.MQTT.Connected() && b.send(ctx, b.topics.lastPerson, time.Second, now) {
		l.told, l.toldAt, l.pause = now, time.Now(), min(2*l.pause+refresh, longestPause)
	}
}

// asState quotes the names that Home Assistant would take for the lack of one.
func asState(name string) string {
	if slices.Contains([]string{unknown, "unknown", "unavailable"}, name) {
		return "“" + name + "”"
	}
	return name
}
