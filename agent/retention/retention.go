// Package retention erases what may no longer be kept. A date alone destroys
// nothing: whatever is due is erased after a week of running on a trusted clock,
// in which a wrong date is noticed and a renewal takes it back.
package retention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"lintel/store"
)

const (
	stepEvery = 5 * time.Minute

	peopleKey, eventsKey, cropsKey = "people", "events", "crops"
)

var (
	errUntrusted = errors.New("something is due to be erased, but its week does not count until the clock is trusted; see `lintel clock`")
	errInFleet   = errors.New("privacy.unseen_days is ignored, since one door of several cannot know who has not been seen; use dates of consent, or privacy.expired_days")
)

// Settings are in days. Zero sets no limit, but keeps no crop.
type Settings struct{ CropDays, EventDays, UnseenDays, ExpiredDays int }

// Place is what this device is to its site.
type Place int32

// The places. A Door erases nobody, and leaves that to its manager.
const (
	Alone Place = iota
	Manager
	Door
)

// Cause is why somebody is due.
type Cause string

// The causes. Only NoConsent spares a card or a PIN.
const (
	NoConsent Cause = "no_consent"
	Expired   Cause = "expired"
	Unseen    Cause = "unseen"
)

// Due is somebody who is to be erased.
type Due struct {
	Person string
	Cause  Cause
	// Since tells one occasion from the next, so that each has a grace of its own.
	Since string
}

func (d Due) key() string { return d.Person + " " + string(d.Cause) + " " + d.Since }

// Holdings are the data that a keeper looks after.
type Holdings interface {
	// WithoutConsent lists those who have a face enrolled, and a consent that has ended.
	WithoutConsent(now time.Time) []Due
	// ExpiredBy lists those whose permit had ended by then.
	ExpiredBy(then time.Time) []Due
	Everyone() (ids []string)
	// LastContact is when a person last enrolled or consented. It is now if that cannot be read.
	LastContact(person string, now time.Time) time.Time
	// Erase does nothing if the person is no longer due.
	Erase(d Due) error

	// OldestEvent is the time of the first that ExpireEvents could delete, or else now.
	OldestEvent(now time.Time) time.Time
	ExpireEvents(before, now time.Time) error
	// CropTimes are zero if there is no crop.
	CropTimes() (oldest, newest time.Time)
	ExpireCrops(before time.Time) error
}

// Keeper is safe for concurrent use.
type Keeper struct {
	holdings Holdings
	table    store.Table[counts]
	place    atomic.Int32
	seen     *lastSeen

	mu                    sync.Mutex
	settings              Settings
	people, events, crops countdown
	// savedCrop is what newestCrop was when the counts were last stored or recalled.
	newestCrop, savedCrop time.Time
}

// Open recalls the counts, and writes nothing. One that cannot be read begins again.
func Open(people *store.People, h Holdings) *Keeper {
	k := &Keeper{holdings: h, table: store.NewTable[counts](people, "retention"), seen: openLastSeen(people)}
	stored, _ := k.table.All()
	k.people.had, k.events.had, k.crops.had = stored[peopleKey], stored[eventsKey], stored[cropsKey]
	_, k.savedCrop = h.CropTimes()
	return k
}

// Apply takes new settings.
func (k *Keeper) Apply(s Settings) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.settings = s
}

// SetPlace never waits.
func (k *Keeper) SetPlace(p Place) { k.place.Store(int32(p)) }

// Place is Alone unless it has been set.
func (k *Keeper) Place() Place { return Place(k.place.Load()) }

// Run steps until ctx ends, and reports what keeps it from its work.
func (k *Keeper) Run(ctx context.Context, trusted func() bool, report func(error)) error {
	started := time.Now()
	for {
		now := Moment{time.Now().Round(0), time.Since(started), trusted()}
		report(k.Step(ctx, now))
		wait := stepEvery
		if !now.Trusted {
			wait = time.Minute // as NTP is seldom far behind the start
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			k.stop()
			return nil
		}
	}
}

func (k *Keeper) stop() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.people.had)+len(k.events.had)+len(k.crops.had) > 0 {
		_ = k.save() // a count that is lost only delays
	}
}

// Step erases whatever has had its grace by now.
func (k *Keeper) Step(ctx context.Context, now Moment) error {
	ripe, failure := k.count(now)
	// Outside the lock, as thousands may be due at once.
	for _, d := range ripe {
		if ctx.Err() != nil || k.Place() == Door || d.Cause == Unseen && k.seen.justNow(d.Person) {
			continue
		}
		if err := k.holdings.Erase(d); err != nil {
			failure = fmt.Errorf("somebody who is due could not be erased: %w", err)
		}
	}
	return failure
}

func (k *Keeper) count(now Moment) (ripe []Due, _ error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	failure := cmp.Or(k.stepCrops(now), k.stepEvents(now), k.seen.step(now, k.countsUnseen()))
	ripe, err := k.stepPeople(now)
	if failure = cmp.Or(failure, err); max(k.people.unsaved, k.events.unsaved, k.cropsUnsaved()) >= saveEvery {
		failure = cmp.Or(k.save(), failure)
	}
	if k.settings.UnseenDays > 0 && !k.countsUnseen() {
		failure = cmp.Or(failure, errInFleet)
	}
	return ripe, failure
}

func (k *Keeper) save() error {
	if err := k.table.Change(nil, map[string]counts{peopleKey: k.people.had, eventsKey: k.events.had, cropsKey: k.crops.had}); err != nil {
		return fmt.Errorf("the wait before an erasure cannot be stored, so a restart would prolong it: %w", err)
	}
	k.people.unsaved, k.events.unsaved, k.crops.unsaved, k.savedCrop = 0, 0, 0, k.newestCrop
	return nil
}

func (k *Keeper) stepPeople(now Moment) (ripe []Due, _ error) {
	if k.Place() == Door {
		k.people.step(Moment{}, nil)
		return nil, nil
	}
	due, keys := map[string]Due{}, []string{}
	for _, d := range k.due(now.Wall) {
		due[d.key()], keys = d, append(keys, d.key())
	}
	for _, key := range k.people.step(now, keys) {
		ripe = append(ripe, due[key])
	}
	if !now.Trusted && len(keys) > 0 {
		return nil, errUntrusted
	}
	return ripe, nil
}

func (k *Keeper) countsUnseen() bool { return k.settings.UnseenDays > 0 && k.Place() == Alone }

func (k *Keeper) due(now time.Time) []Due {
	due := k.holdings.WithoutConsent(now)
	if days := k.settings.ExpiredDays; days > 0 {
		due = append(due, k.holdings.ExpiredBy(daysBefore(now, days))...)
	}
	if k.countsUnseen() {
		due = append(due, k.seen.notSince(daysBefore(now, k.settings.UnseenDays), now, k.holdings)...)
	}
	return due
}

func daysBefore(t time.Time, days int) time.Time { return t.Add(-time.Duration(days) * day) }

// Waiting is somebody who is due, and the running time that they have left.
type Waiting struct {
	Due
	Left time.Duration
}

// Waiting lists who is due now, the soonest first.
func (k *Keeper) Waiting(now time.Time) (all []Waiting) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, d := range k.due(now) {
		all = append(all, Waiting{d, Grace - k.people.had[d.key()]})
	}
	slices.SortFunc(all, func(a, b Waiting) int { return cmp.Or(cmp.Compare(a.Left, b.Left), cmp.Compare(a.Person, b.Person)) })
	return all
}
