package api

import (
	"context"
	"fmt"
	"strings"
	"time"

	"lintel/agent/auth"
	"lintel/agent/event"
)

// The operations on changes.
var (
	// ListChanges tells who changed what, the newest first.
	ListChanges = operation("changes", auth.Admin, (*Service).listChanges)
	// A command changes the models' files by itself, and then reports the model's
	// name with one of these. They are not offered over HTTP.
	ModelAdded   = report("model.add")
	ModelRemoved = report("model.remove")
)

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
			c.Person.Name, _ = s.Gallery.Name(c.Person.ID)
		}
	}
	return Changes{append([]Change{}, changes...), next}, err
}

func report(action string) Operation[string, None] {
	return operation(action, auth.Admin, func(s *Service, ctx context.Context, detail string) (None, error) {
		return None{}, s.record(ctx, nil, action, detail)
	})
}

// recordReembedding names the user of this process, as only the folder's holder re-embeds.
func (s *Service) recordReembedding(weights string, templates int) {
	_ = s.record(asOwnUser(context.Background()), nil, "gallery.reembed", "weights "+weights, fmt.Sprint(templates, " re-embedded"))
}

func newChange(ctx context.Context, action string, details ...string) Change {
	return Change{Time: time.Now().UTC(), By: auth.From(ctx), Action: action, Detail: strings.Join(details, ", ")}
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
	c := newChange(ctx, action, details...)
	if person != "" {
		c.Person = &event.Person{ID: person}
	}
	s.recordAll(c)
	return nil
}

// recordAll journals changes that have been made, so the caller must not be told of a failure.
func (s *Service) recordAll(changes ...Change) {
	if err := s.changes.Append(changes...); err != nil {
		for _, c := range changes {
			s.log.Error("a change could not be journalled", "action", c.Action, "by", c.By.Kind, "id", c.By.ID, "error", err)
			s.Journal.Lost(fmt.Sprintf("a change (%s) could not be journalled", c.Action))
		}
	}
}
