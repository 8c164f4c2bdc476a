// Package access knows who may open which door, and when. It decides from
// memory alone, and is told the time.
package access

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"lintel/agent/gallery"
	"lintel/agent/owners"
	"lintel/store"
)

// Site is what the configuration and the machine say.
type Site struct {
	Zone  *time.Location
	Doors Doors
	// ClockTrusted must not wait.
	ClockTrusted func() bool
}

// Book holds the policy and everyone's permit. A change is stored first, and
// counts from the moment that its call returns.
type Book struct {
	// Zone is the site's.
	Zone *time.Location

	trusted func() bool
	people  *store.People
	gallery *gallery.Gallery
	tries   *tries

	// changing is held across the disk's wait, mu only across the change in
	// memory, so that a decision never waits for the disk. Either is enough to read.
	changing sync.Mutex
	mu       sync.RWMutex
	site     siteRecord
	// groupNames are by id.
	groupNames map[string]string
	permits    permits
	// members counts the people in each group, by its id.
	members map[string]int
	cards   owners.Index[Card]
	pins    pinIndex
	// consentEnds spares retention a walk through all the permits.
	consentEnds     consentEnds
	consentRequired atomic.Bool
	// dated counts the permits that have dates.
	dated int
	// doors and timedDoors come from the configuration, and are read under mu alone.
	doors      Doors
	timedDoors bool
	membership membership
}

// Open reads the book from the store. With store.ErrDamaged it still returns
// what could be read; what could not lets nobody in.
func Open(people *store.People, g *gallery.Gallery, site Site) (*Book, error) {
	b := &Book{Zone: site.Zone, trusted: site.ClockTrusted, people: people, gallery: g, permits: permits{}, consentEnds: consentEnds{}, members: map[string]int{}, cards: owners.Index[Card]{}, pins: pinIndex{holders: map[string][]string{}}}
	b.SetDoors(site.Doors)
	policy, err := people.Permits(func(id string, record []byte) error {
		var p Permit
		err := json.Unmarshal(record, &p)
		if person, ok := g.Get(id); ok {
			id = person.ID // one copy of it serves both
		}
		b.set(id, p, record)
		return err
	})
	if policy != nil {
		var record siteRecord
		err = errors.Join(err, json.Unmarshal(policy, &record))
		b.setSite(record)
	}
	var triesErr error
	b.tries, triesErr = openTries(people, time.Now())
	return b, cmp.Or(people.Withdrawals(b.withdrawAgain), errors.Join(err, triesErr))
}

// change is all that one call alters. Every change goes through commit.
type change struct {
	// create lists people who are new to the gallery.
	create  []store.Person
	permits map[string]Permit
	// site is nil if it stays as it is.
	site *siteRecord
}

// commit stores a change whole or not at all, and then makes it count. The caller holds changing.
func (b *Book) commit(c change) (err error) {
	batch := store.Batch{Create: c.create, Permits: make(map[string][]byte, len(c.permits))}
	for id, p := range c.permits {
		if batch.Permits[id], err = json.Marshal(p); err != nil {
			return err
		}
	}
	if c.site != nil {
		if batch.Policy, err = json.Marshal(c.site); err != nil {
			return err
		}
	}
	if err = b.gallery.Admit(c.create, func() error { return b.people.Commit(batch) }); errors.Is(err, store.ErrFrozen) {
		err = b.withdraw(c, batch)
	}
	if errors.Is(err, store.ErrNotFound) {
		return gallery.ErrNobody
	} else if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	if c.site != nil {
		b.setSite(*c.site)
	}
	for id, p := range c.permits {
		b.set(id, p, batch.Permits[id])
	}
	return nil
}

// Forget drops from memory the permit of someone whom the gallery has erased.
func (b *Book) Forget(person string) {
	b.changing.Lock()
	defer b.changing.Unlock()
	b.set(person, Permit{}, nil)
	b.tries.forgive(personSuspect(person))
}

func (b *Book) setSite(record siteRecord) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.site, b.groupNames = record, map[string]string{}
	for _, g := range record.Groups {
		b.groupNames[g.ID] = g.Name
	}
}

// set makes p, which is stored as record, the person's permit in memory. Without a record they have none.
func (b *Book) set(person string, p Permit, record []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	old := b.permits.of(person)
	delete(b.permits, person)
	b.consentEnds.set(person, p)
	b.pins.remove(person, old.PIN)
	for _, card := range old.Cards {
		b.cards.Remove(card, person)
	}
	if old.dated() {
		b.dated--
	}
	for _, group := range old.Groups {
		b.members[group]--
	}
	if record == nil {
		return
	}
	b.permits[person] = string(record)
	for _, group := range p.Groups {
		b.members[group]++
	}
	b.pins.add(person, p.PIN)
	for _, card := range p.Cards {
		b.cards.Add(card, person)
	}
	if p.dated() {
		b.dated++
	}
}

// CardHolder returns the id of the person who holds a card.
func (b *Book) CardHolder(card Card) (person string, ok bool) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.cards.Sole(card)
}

// CardOf returns the person's first card, which is the one to send to a panel.
func (b *Book) CardOf(person string) (Card, bool) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	for _, card := range b.permits.of(person).Cards {
		if _, theirsAlone := b.cards.Sole(card); theirsAlone {
			return card, true
		}
	}
	return Card{}, false
}

// NeedsClock reports whether any rule, permit or door depends on the time.
func (b *Book) NeedsClock() bool {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.dated > 0 || b.timedDoors || slices.ContainsFunc(b.site.Rules, func(r Rule) bool { return r.Hours.NeedsClock() })
}
