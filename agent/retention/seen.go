package retention

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"lintel/store"
)

const (
	// beganKey holds the day from which sightings have been noted. No id is as short.
	beganKey = "began"
	// undated stands for a sighting on a clock that was not trusted, and sorts after any day.
	undated = "undated"
)

// lastSeen notes the day on which each person last came. The journal cannot say,
// as it forgets. It is kept only while people who stay away are erased.
type lastSeen struct {
	table store.Table[string]
	// days are by id, and under the keeper's lock.
	days map[string]string

	mu    sync.Mutex
	fresh map[string]bool
}

func openLastSeen(people *store.People) *lastSeen {
	s := &lastSeen{table: store.NewTable[string](people, "last seen"), fresh: map[string]bool{}}
	var damage error
	if s.days, damage = s.table.All(); damage != nil {
		delete(s.days, beganKey) // so everybody's absence is counted anew
	}
	return s
}

// Saw notes that a person has come. It never waits for the disk.
func (k *Keeper) Saw(person string) {
	k.seen.mu.Lock()
	defer k.seen.mu.Unlock()
	k.seen.fresh[person] = true
}

// LastSeen is the day that is noted for a person, if any.
func (k *Keeper) LastSeen(person string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.seen.days[person]
}

func (s *lastSeen) justNow(person string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fresh[person]
}

// step stores the sightings since the last, which is at most one a day of each person.
func (s *lastSeen) step(now Moment, wanted bool) error {
	s.mu.Lock()
	fresh := s.fresh
	s.fresh = map[string]bool{}
	s.mu.Unlock()
	if !wanted {
		return s.forget(slices.Collect(maps.Keys(s.days)))
	}
	today, news := undated, map[string]string{}
	if now.Trusted {
		today = dayOf(now.Wall)
	}
	if s.days[beganKey] == "" {
		fresh[beganKey] = true
	}
	for key, noted := range s.days {
		if noted > today { // undated, or dated by a clock that was ahead
			fresh[key] = true
		}
	}
	for key := range fresh {
		if s.days[key] != today {
			news[key] = today
		}
	}
	if len(news) == 0 {
		return nil
	}
	maps.Copy(s.days, news)
	if err := s.table.Change(nil, news); err != nil {
		s.days[beganKey] = undated // nobody is held to a record that has holes
		return fmt.Errorf("who was seen cannot be stored: %w", err)
	}
	return nil
}

func (s *lastSeen) forget(keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	if err := s.table.Change(keys, nil); err != nil {
		return fmt.Errorf("who was seen cannot be forgotten: %w", err)
	}
	for _, key := range keys {
		delete(s.days, key)
	}
	return nil
}

// notSince lists those of whom nothing has been seen or heard since the day of then.
func (s *lastSeen) notSince(then, now time.Time, h Holdings) (due []Due) {
	limit, began := dayOf(then), s.days[beganKey]
	if began == "" || began >= limit {
		return nil
	}
	for _, person := range h.Everyone() {
		last := max(began, s.days[person])
		if last < limit {
			last = max(last, dayOf(h.LastContact(person, now)))
		}
		if last < limit {
			due = append(due, Due{person, Unseen, last})
		}
	}
	return due
}
