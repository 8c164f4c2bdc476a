package api

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"lintel/agent/access"
	"lintel/agent/auth"
	"lintel/agent/config"
	"lintel/agent/gallery"
	"lintel/agent/journal"
	"lintel/agent/refusal"
	"lintel/agent/retention"
)

// The operations on what is erased by itself.
var (
	GetRetention = operation("retention", auth.Viewer, (*Service).getRetention)
	// EraseFace does at once what the end of a person's consent would do after a week.
	EraseFace = operation("erase-face", auth.Operator, (*Service).eraseFace)
)

// Retention is the settings, and who is about to be erased.
type Retention struct {
	RequireConsent bool `json:"require_consent"`
	EventDays      int  `json:"event_days"`
	CropDays       int  `json:"crop_days"`
	UnseenDays     int  `json:"unseen_days"`
	ExpiredDays    int  `json:"expired_days"`
	// Paused, unless empty, says why nobody's week is being counted here.
	Paused string `json:"paused,omitempty"`
	// Due are the soonest of Total.
	Due   []Due `json:"due"`
	Total int   `json:"total"`
}

// Due is somebody who is erased once Lintel has run for so many more hours.
type Due struct {
	Person    gallery.Person  `json:"person"`
	Cause     retention.Cause `json:"cause"`
	HoursLeft int             `json:"hours_left"`
}

// ErasedFace tells what is left of a person.
type ErasedFace struct {
	// Kept is them under a new id, if they have a card or a PIN.
	Kept *gallery.Person `json:"kept,omitempty"`
}

func (s *Service) openPrivacy() {
	s.Gallery.Withholds = s.Access.Withholds
	s.Retention = retention.Open(s.people, holdings{s, journal.Expiry{Log: s.Journal, Disk: s.events}})
	s.followPrivacy(s.Config.Privacy)
}

func (s *Service) followPrivacy(p config.Privacy) {
	s.Access.RequireConsent(p.RequireConsent)
	s.Crops.SetLife(time.Duration(p.Crops()) * 24 * time.Hour)
	s.Retention.Apply(retention.Settings{CropDays: p.Crops(), EventDays: p.EventDays, UnseenDays: p.UnseenDays, ExpiredDays: p.ExpiredDays})
}

// getRetention tells of one person, or with no id of everyone.
func (s *Service) getRetention(_ context.Context, person string) (Retention, error) {
	const mostTold = 1000
	p := s.Config.Privacy
	r := Retention{RequireConsent: p.RequireConsent, EventDays: p.EventDays, CropDays: p.Crops(), UnseenDays: p.UnseenDays, ExpiredDays: p.ExpiredDays, Due: []Due{}}
	switch {
	case s.Daemon == nil:
		r.Paused = "the daemon is not running"
	case s.Retention.Place() == retention.Door:
		r.Paused = "people are erased by a manager that is in touch with the other doors"
	case !s.Clock.Trusted():
		r.Paused = "the clock is not trusted"
	}
	for _, w := range s.Retention.Waiting(time.Now()) {
		if who, ok := s.Gallery.Get(w.Person); ok && (person == "" || person == who.ID) {
			if r.Total++; r.Total <= mostTold {
				r.Due = append(r.Due, Due{who, w.Cause, int(math.Ceil(w.Left.Hours()))})
			}
		}
	}
	return r, nil
}

func (s *Service) eraseFace(ctx context.Context, person string) (erased ErasedFace, _ error) {
	if standing, err := s.Access.Standing(person); err != nil {
		return erased, err
	} else if !standing.Consent.Ended() {
		return erased, refusal.Conflict.Errorf("their consent has not ended; record its withdrawal first, or remove the person")
	}
	heir, err := s.Access.Succeed(person)
	if err != nil {
		return erased, err
	}
	if kept, ok := s.Gallery.Get(heir); ok {
		erased.Kept = &kept
		// The old id is not named, or the heir would put a name to its events again.
		_ = s.recordFor(ctx, nil, "person.add", heir, "to keep a card or a PIN without the face")
	}
	_, err = s.erase(person)
	return erased, s.recordFor(ctx, err, "person.erase", person, string(retention.NoConsent))
}

// holdings is the folder, as retention knows it.
type holdings struct {
	s *Service
	journal.Expiry
}

func (h holdings) WithoutConsent(now time.Time) (due []retention.Due) {
	for _, id := range h.s.Access.ConsentsEnded(now) {
		if p, _ := h.s.Gallery.Get(id); p.Templates > 0 {
			due = append(due, h.dueFor(id, retention.NoConsent))
		}
	}
	return due
}

func (h holdings) ExpiredBy(then time.Time) (due []retention.Due) {
	for p := range h.s.Access.Everyone() {
		if p.Until.Ended(then.In(h.s.Access.Zone)) {
			due = append(due, h.dueFor(p.Person.ID, retention.Expired))
		}
	}
	return due
}

// dueFor gives a cause the occasion that the person's permit has now.
func (h holdings) dueFor(person string, cause retention.Cause) retention.Due {
	p, _ := h.s.Access.Standing(person)
	d := retention.Due{Person: person, Cause: cause, Since: string(p.Until)}
	if c := access.LatestConsent(p.Consents); cause == retention.NoConsent {
		d.Since = fmt.Sprint(c.Until, c.Recorded.Unix())
	}
	return d
}

func (h holdings) Everyone() (ids []string) {
	for _, p := range h.s.Gallery.People() {
		ids = append(ids, p.ID)
	}
	return ids
}

func (h holdings) LastContact(person string, now time.Time) time.Time {
	stored, err := h.s.people.Get(person)
	standing, missing := h.s.Access.Standing(person)
	if err != nil || missing != nil {
		return now
	}
	last := stored.Created
	later := func(t time.Time) {
		if t.After(last) {
			last = t
		}
	}
	for _, t := range stored.Templates {
		later(t.Added)
	}
	later(access.LatestConsent(standing.Consents).Recorded)
	return last
}

func (h holdings) Erase(d retention.Due) (err error) {
	if d.Cause != retention.Unseen && h.dueFor(d.Person, d.Cause) != d {
		return nil
	}
	if ctx := asOwnUser(context.Background()); d.Cause == retention.NoConsent {
		_, err = h.s.eraseFace(ctx, d.Person)
	} else {
		_, err = h.s.erase(d.Person)
		err = h.s.recordFor(ctx, err, "person.erase", d.Person, string(d.Cause))
	}
	if errors.Is(err, gallery.ErrNobody) {
		return nil
	} else if err == nil {
		h.s.log.Info("a person's data has been erased", "person", d.Person, "cause", d.Cause)
	}
	return err
}

func (h holdings) CropTimes() (oldest, newest time.Time) { return h.s.Crops.Times() }

func (h holdings) ExpireCrops(before time.Time) error { return h.s.Crops.Expire(before) }
