package api

import (
	"context"

	"lintel/agent/auth"
	"lintel/agent/event"
	"lintel/agent/gallery"
)

// The operations that enrol. EnrolAll waits for the disk no more often than Enrol, as a rule.
var (
	Enrol    = operation("enrol", auth.Operator, (*Service).enrol)
	EnrolAll = operation("enrol-all", auth.Operator, (*Service).enrolAll)
)

// Attempt is what became of one of several enrolments.
type Attempt struct {
	gallery.Enrolled
	// Refusal is empty unless it failed.
	Refusal string
}

func (s *Service) enrol(ctx context.Context, e gallery.Enrolment) (gallery.Enrolled, error) {
	enrolled, failures := s.enrolAndRecord(ctx, []gallery.Enrolment{e})
	return enrolled[0], failures[0]
}

func (s *Service) enrolAll(ctx context.Context, all []gallery.Enrolment) ([]Attempt, error) {
	enrolled, failures := s.enrolAndRecord(ctx, all)
	attempts := make([]Attempt, len(all))
	for i, err := range failures {
		if attempts[i].Enrolled = enrolled[i]; err != nil {
			attempts[i].Refusal = err.Error()
		}
	}
	return attempts, nil
}

func (s *Service) enrolAndRecord(ctx context.Context, all []gallery.Enrolment) ([]gallery.Enrolled, []error) {
	enrolled, failures := s.Gallery.EnrolAll(all)
	var changes []Change
	for i, e := range enrolled {
		if len(e.Added) == 0 {
			continue
		}
		s.warnIfWithheld(&enrolled[i])
		c := newChange(ctx, "person.enrol", e.Added...)
		c.Person = &event.Person{ID: e.Person.ID}
		if all[i].Force {
			c.Action = "person.enrol_forced"
		}
		changes = append(changes, c)
	}
	if len(changes) > 0 {
		s.recordAll(changes...)
	}
	return enrolled, failures
}
