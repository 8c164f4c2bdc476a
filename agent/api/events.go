package api

import (
	"context"
	"fmt"

	"lintel/agent/auth"
	"lintel/agent/event"
	"lintel/agent/journal"
)

// The operations on events.
var (
	// RecentEvents gives that many, the oldest first.
	RecentEvents = operation("events", auth.Viewer, (*Service).recentEvents)
	FindEvents   = operation("find-events", auth.Viewer, (*Service).findEvents)
	GetEventCrop = operation("event-crop", auth.Viewer, (*Service).getEventCrop)
)

// EventQuery asks for one page of the events that fit a filter.
type EventQuery struct {
	journal.Filter
	Paging
}

// Events is one page of them, the newest first; see Changes.
type Events struct {
	Events []Event `json:"events"`
	Next   uint64  `json:"next,omitempty"`
}

// Event is an event, and whether its crop is kept.
type Event struct {
	event.Event
	Crop bool `json:"crop"`
}

// WithCrop looks up whether an event has a crop.
func (s *Service) WithCrop(e event.Event) Event { return Event{e, s.Crops.Has(e.ID)} }

func (s *Service) recentEvents(_ context.Context, count int) ([]event.Event, error) {
	return s.Journal.Recent(count)
}

func (s *Service) findEvents(_ context.Context, q EventQuery) (Events, error) {
	found, next, err := s.Journal.Find(q.Filter, q.Before, q.Limit)
	if err != nil && len(found) == 0 {
		return Events{}, fmt.Errorf("reading the events: %w", err)
	} else if err != nil {
		s.log.Warn("some events could not be read", "error", err)
	}
	page := Events{make([]Event, len(found)), next}
	for i, e := range found {
		page.Events[i] = s.WithCrop(e)
	}
	return page, nil
}

func (s *Service) getEventCrop(ctx context.Context, id string) (JPEG, error) {
	return s.Crops.Get(ctx, id)
}
