package access

import (
	"strings"
	"time"

	"lintel/agent/gallery"
	"lintel/store"
)

// consentEnds has, for each person whose consent ends, its last day or minute.
// That of a withdrawal is empty.
type consentEnds map[string]Date

func (ends consentEnds) set(person string, p Permit) {
	delete(ends, person)
	if c := LatestConsent(p.Consents); c.Withdrawn || c.Until != "" {
		ends[person] = c.Until
	}
}

// ConsentsEnded lists the ids of those whose consent has expired or been withdrawn.
func (b *Book) ConsentsEnded(now time.Time) (people []string) {
	local := now.In(b.Zone)
	today := Date(local.Format(time.DateOnly))
	b.mu.RLock()
	defer b.mu.RUnlock()
	for person, end := range b.consentEnds {
		if end.day() < today || end.day() == today && end.compare(local) < 0 {
			people = append(people, person)
		}
	}
	return people
}

// Ended reports whether the date, as the end of something, had passed at a time in the site's zone.
func (d Date) Ended(local time.Time) bool { return d != "" && d.compare(local) < 0 }

// RequireConsent says whether the faces of people who have no record are withheld too.
func (b *Book) RequireConsent(required bool) { b.consentRequired.Store(required) }

// Withholds reports whether a person's face must not be named now.
func (b *Book) Withholds(person string) bool { return b.withholdsAt(person, time.Now()) }

func (b *Book) withholdsAt(person string, at time.Time) bool {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.withholds(b.current(person), at.In(b.Zone))
}

func (b *Book) withholds(p Permit, local time.Time) bool {
	state := LatestConsent(p.Consents).state(local)
	return p.Lost || state.Ended() || state == ConsentNone && b.consentRequired.Load()
}

// needsFace reports whether the person has no other way in.
func (p Permit) needsFace() bool { return len(p.Cards) == 0 && p.PIN.Alone == 0 }

// Succeed prepares the erasure of a face. What is sealed under a key goes only
// with that key, so it moves the person's name and permit to an heir with a key
// of their own, and the caller erases the old id. Someone who has no way in but
// their face gets no heir. If it is cut short it can be done again, and no card
// or PIN is ever without its holder.
func (b *Book) Succeed(person string) (heir string, _ error) {
	b.changing.Lock()
	defer b.changing.Unlock()
	old, ok := b.gallery.Name(person)
	p, mark := b.current(person), " #"+person
	if !ok {
		return "", gallery.ErrNobody
	} else if p.needsFace() {
		return "", nil
	}
	next := store.NewPerson(strings.TrimSuffix(old, mark))
	if _, err := b.gallery.SetAside(person, next.Name+mark); err != nil {
		return "", err
	}
	if err := b.commit(change{create: []store.Person{next}, permits: map[string]Permit{next.ID: p, person: {Consents: p.Consents}}}); err != nil {
		_, _ = b.gallery.SetAside(person, next.Name) // or else the next try finds the mark
		return "", err
	}
	return next.ID, nil
}
