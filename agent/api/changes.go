package api

import (
	"context"
	"strings"
	"time"

	"lintel/agent/auth"
	"lintel/agent/event"
)

// ListChanges tells who changed what, the newest first.
var ListChanges = operation("changes", auth.Admin, (*Service).listChanges)

// Change is one thing that somebody changed.
type Change struct {
	Time   time.Time   `json:"time"`
	By     auth.Caller `json:"by"`
	Action string      `json:"action"`
	// Person is stored without the name, so that their removal reaches it.
	Person *event.Person `json:"person,omitempty"`
	Detail string        `json:"detail,omitempty"`
}

// Paging asks for up to Limit items before a place, which is 0 for the end.
type Paging struct {
	Before uint64
	Limit  int
}

// Changes is one page of them. Next, unless 0, is where the following page is before.
type Changes struct {
	Changes []Change `json:"changes"`
	Next    uint64   `json:"next,omitempty"`
}

func (s *Service) listChanges(_ context.Context, p Paging) (Changes, error) {
	changes, next, err := s.changes.Before(p.Before, p.Limit)
	for _, c := range changes {
		if c.Person != nil {
			c.Person.Name, _ = s.people.Name(c.Person.ID)
		}
	}
	return Changes{append([]Change{}, changes...), next}, err
}

// record journals a change unless it failed, and returns that failure.
func (s *Service) record(ctx context.Context, failure error, action string, details ...string) error {
	return s.recordFor(ctx, failure, action, "", details...)
}

// recordFor is record for a change to the person of that id.
func (s *Service) recordFor(ctx context.Context, failure error, action, person string, details ...string) error {
	if failure != nil {
		return failure
	}
	c := Change{Time: time.Now().UTC(), By: auth.From(ctx), Action: action, Detail: strings.Join(details, ", ")}
	if person != "" {
		c.Person = &event.Person{ID: person}
	}
	// The change has been made, and the caller must not be told otherwise.
	if err := s.changes.Append(c); err != nil {
		s.log.Error("a change could not be journalled", "action", action, "by", c.By.Kind, "id", c.By.ID, "error", err)
	}
	return nil
}
