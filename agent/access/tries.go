package access

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"lintel/store"
)

// suspect is something whose wrong PINs are counted: it has burst of them, and
// regains one each time that every passes.
type suspect struct {
	key   string
	burst time.Duration
	every time.Duration
}

func personSuspect(id string) suspect { return suspect{"person " + id, 5, 15 * time.Minute} }

// doorSuspect stands for whoever types a PIN alone at a door.
func doorSuspect(name string) suspect { return suspect{"door " + name, 10, 5 * time.Minute} }

const (
	triesKey  = "owed"
	tidyEvery = time.Minute
)

// tries counts wrong PINs in memory, and stores the count behind the door's back.
// What is stored is the time still owed and not a date, so that neither a restart
// nor a clock that jumps at boot shortens a lock-out.
type tries struct {
	table   store.Table[map[string]time.Duration]
	changed chan struct{}

	// saving is held across the disk's wait, and mu never.
	saving, mu sync.Mutex
	// clearAt is when each suspect has all its tries again.
	clearAt map[string]time.Time
	unsaved bool
}

func openTries(people *store.People, now time.Time) (*tries, error) {
	t := &tries{table: store.NewTable[map[string]time.Duration](people, "tries"), changed: make(chan struct{}, 1), clearAt: map[string]time.Time{}}
	stored, err := t.table.All()
	for key, owed := range stored[triesKey] {
		t.clearAt[key] = now.Add(owed)
	}
	return t, err
}

// try gives the outcome of a guess. While a suspect is locked out, a right one fails too.
func (t *tries) try(s suspect, at time.Time, right bool) Reason {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch owed := t.owed(s, at); {
	case s.lockedBy(owed):
		return LockedOut
	case right:
		return ""
	default:
		t.clearAt[s.key] = at.Add(owed + s.every)
		t.touch()
		return WrongPIN
	}
}

func (s suspect) lockedBy(owed time.Duration) bool { return owed > (s.burst-1)*s.every }

func (t *tries) owed(s suspect, at time.Time) time.Duration {
	owed, most := max(0, t.clearAt[s.key].Sub(at)), s.burst*s.every
	if owed > most { // the clock was put back
		t.clearAt[s.key] = at.Add(most)
	}
	return min(owed, most)
}

func (t *tries) locked(s suspect, at time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return s.lockedBy(t.owed(s, at))
}

func (t *tries) forgive(s suspect) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, ok := t.clearAt[s.key]; ok {
		delete(t.clearAt, s.key)
		t.touch()
	}
}

func (t *tries) touch() {
	t.unsaved = true
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// save writes only if a count has changed, or run out.
func (t *tries) save(now time.Time) error {
	t.saving.Lock()
	defer t.saving.Unlock()
	t.mu.Lock()
	before := len(t.clearAt)
	maps.DeleteFunc(t.clearAt, func(_ string, clearAt time.Time) bool { return !clearAt.After(now) })
	owed, due := map[string]time.Duration{}, t.unsaved || len(t.clearAt) < before
	for key, clearAt := range t.clearAt {
		owed[key] = clearAt.Sub(now)
	}
	t.unsaved = false
	t.mu.Unlock()
	if !due {
		return nil
	}
	if err := t.table.Put(triesKey, owed); err != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.unsaved = true
		return fmt.Errorf("the count of wrong PINs cannot be stored, so a restart would lose it: %w", err)
	}
	return nil
}

// Run stores the counts of wrong PINs until ctx ends, and reports whether it can.
func (b *Book) Run(ctx context.Context, report func(error)) error {
	for tick := time.Tick(tidyEvery); ; {
		select {
		case <-ctx.Done():
			report(b.tries.save(time.Now()))
			return nil
		case <-b.tries.changed:
		case <-tick:
		}
		report(b.tries.save(time.Now()))
	}
}

// EndLockOuts gives every person and every door all their tries again.
func (b *Book) EndLockOuts() error {
	b.tries.mu.Lock()
	clear(b.tries.clearAt)
	b.tries.touch()
	b.tries.mu.Unlock()
	return b.tries.save(time.Now())
}
