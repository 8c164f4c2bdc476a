package api

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"

	"lintel/agent/auth"
	"lintel/agent/event"
	"lintel/agent/journal"
	"lintel/agent/refusal"
	"lintel/store"
)

// The operations on events.
var (
	FindEvents   = operation("find-events", auth.Viewer, (*Service).findEvents)
	GetEventCrop = operation("event-crop", auth.Viewer, (*Service).getEventCrop)
	// VerifyEvents checks the journal, and an earlier verdict's seal if one is given.
	VerifyEvents = operation("verify-events", auth.Admin, (*Service).verifyEvents)
	// AcceptFindings has the journal forget its past findings, and gives the verdict after that. It is not offered over HTTP.
	AcceptFindings = operation("accept-findings", auth.Admin, (*Service).acceptFindings)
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
	// Incomplete is set if events were left out, as they could not be read.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Event is an event, and whether its crop is kept.
type Event struct {
	event.Event
	Crop bool `json:"crop"`
}

// WithCrop looks up whether an event has a crop.
func (s *Service) WithCrop(e event.Event) Event { return Event{e, s.Crops.Has(e.ID)} }

// Resolve lets a filter name its person by name or by id. One who has been removed has only the id.
func (s *Service) Resolve(f *journal.Filter) error {
	if _, enrolled := s.Gallery.Name(f.Person); enrolled || f.Person == "" {
		return nil
	}
	person, err := s.Gallery.Find(f.Person)
	if err == nil {
		f.Person = person.ID
	} else if !personID.MatchString(f.Person) {
		return err
	}
	return nil
}

var personID = regexp.MustCompile(`^p[a-z2-7]{15}$`)

// EachEvent is the journal's Each, for a viewer.
func (s *Service) EachEvent(ctx context.Context, which journal.Selection, fn func(event.Event) error) error {
	if err := cmp.Or(auth.Require(ctx, auth.Viewer), s.Resolve(&which.Filter)); err != nil {
		return err
	}
	return s.Journal.Each(ctx, which, fn)
}

func (s *Service) verifyEvents(ctx context.Context, seal string) (journal.Verdict, error) {
	verdict, err := s.Journal.Verify(ctx, seal)
	if errors.Is(err, store.ErrSeal) {
		err = refusal.Invalid.Mark(err)
	}
	return verdict, err
}

func (s *Service) acceptFindings(ctx context.Context, seal string) (journal.Verdict, error) {
	verdict, err := s.verifyEvents(ctx, seal)
	past := slices.DeleteFunc(slices.Clone(verdict.Findings), func(f store.Finding) bool { return f.Found.IsZero() })
	if err != nil || len(past) == 0 {
		return verdict, err
	}
	// The changes come first, so that no finding goes without a trace.
	for _, f := range past {
		if err := s.changes.Append(newChange(ctx, "journal.accept", f.String())); err != nil {
			return verdict, err
		}
	}
	if err := s.events.Accept(past); err != nil {
		return verdict, err
	}
	return s.verifyEvents(ctx, seal)
}

func (s *Service) findEvents(_ context.Context, q EventQuery) (Events, error) {
	if err := s.Resolve(&q.Filter); err != nil {
		return Events{}, err
	}
	found, next, err := s.Journal.Find(q.Filter, q.Before, q.Limit)
	if err != nil {
		s.log.Warn("a page of events is incomplete", "error", err)
	}
	page := Events{make([]Event, len(found)), next, err != nil}
	for i, e := range found {
		page.Events[i] = s.WithCrop(e)
	}
	return page, nil
}

func (s *Service) getEventCrop(ctx context.Context, id string) (JPEG, error) {
	return s.Crops.Get(ctx, id)
}
