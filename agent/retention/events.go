package retention

import (
	"fmt"
	"time"
)

// stepEvents begins the grace of each day's events a week before they are due,
// so that a clock which is right deletes them on time.
func (k *Keeper) stepEvents(now Moment) error {
	var due []string
	limit := daysBefore(now.Wall, k.settings.EventDays)
	if k.settings.EventDays > 0 {
		oldest, ahead := dayOf(k.holdings.OldestEvent(now.Wall)), dayOf(limit.Add(Grace))
		// A key is the day before which the events go. With none to go, the oldest is now.
		if oldest < min(ahead, dayOf(now.Wall)) {
			due = append(due, ahead)
		}
		for key := range k.events.had {
			if oldest < key && key < ahead {
				due = append(due, key)
			}
		}
		if !now.Trusted && oldest < dayOf(limit) {
			k.events.step(now, nil)
			return errUntrusted
		}
	}
	var before string
	for _, key := range k.events.step(now, due) {
		before = max(before, min(key, dayOf(limit)))
	}
	if before == "" {
		return nil
	}
	if err := k.holdings.ExpireEvents(midnightOf(before), now.Wall); err != nil {
		return fmt.Errorf("old events could not be deleted: %w", err)
	}
	return nil
}

// dayOf is in UTC, and sorts as text.
func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func midnightOf(day string) time.Time {
	midnight, _ := time.Parse(time.DateOnly, day) // it comes from dayOf
	return midnight
}
