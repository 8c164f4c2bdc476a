package homeassistant

import (
	"context"
	"slices"

	"lintel/agent/event"
)

// entityEvent is an event as an event entity takes it.
type entityEvent struct {
	EventType string `json:"event_type"`
	event.Event
}

// forwardEvents passes each event on while it is fresh, or not at all: Home
// Assistant would run its automations as if it had just happened.
func (b *Bridge) forwardEvents(ctx context.Context) {
	for ctx.Err() == nil {
		item, err := b.events.Next(ctx)
		if err != nil {
			return
		}
		b.lastPerson.note(item.Event)
		if entity, kind := entityOf(item.Event); entity != "" && item.TimeLeft() > 0 {
			b.send(ctx, b.topics.events(entity), item.TimeLeft(), entityEvent{kind, item.Event})
		}
		b.stir()
	}
}

// entityOf gives the key of the entity that shows an event, if one does, and its type there.
func entityOf(e event.Event) (entity, kind string) {
	switch kind = string(e.Type); {
	case slices.Contains(recognitionTypes, kind):
		return key(recognitionKind, e.Camera), kind
	case slices.Contains(accessTypes, kind):
		return key(accessKind, e.Door), kind
	case e.Movement != nil && slices.Contains(activityTypes, string(e.Change)):
		return key(activityKind, e.Door), string(e.Change)
	}
	return "", ""
}
