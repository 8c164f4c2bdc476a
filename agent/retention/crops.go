package retention

import (
	"fmt"
	"slices"
	"time"
)

// stepCrops deletes each day's crops once Lintel has run, since that day ended, for as
// long as they are kept. They are then that old whatever the date, so it needs no trusted clock.
func (k *Keeper) stepCrops(now Moment) error {
	life := time.Duration(k.settings.CropDays) * day
	oldest, newest := k.holdings.CropTimes()
	// A key is the day before which the crops go.
	var due []string
	today, covered := dayOf(now.Wall), false
	for key := range k.crops.had {
		// One that lies ahead was begun on a wrong date, and would take younger crops with it.
		if !oldest.IsZero() && dayOf(oldest) < key && (key <= today || !now.Trusted) {
			due, covered = append(due, key), covered || key == today || dayOf(newest) < key
		}
	}
	if !oldest.IsZero() && dayOf(oldest) < today && !covered {
		due = append(due, today)
	}
	k.crops.grace, k.newestCrop, now.Trusted = life, newest, true
	var before time.Time
	if ripe := k.crops.step(now, due); len(ripe) > 0 {
		before = midnightOf(min(slices.Max(ripe), dayOf(now.Wall.Add(-life))))
	}
	if life == 0 && !oldest.IsZero() {
		before = newest.Add(time.Second)
	}
	if before.IsZero() {
		return nil
	}
	if err := k.holdings.ExpireCrops(before); err != nil {
		return fmt.Errorf("old crops could not be deleted: %w", err)
	}
	return nil
}

// cropsUnsaved is nothing while no crop is being taken: every site has crops, and an idle one must write nothing.
func (k *Keeper) cropsUnsaved() time.Duration {
	if k.newestCrop.IsZero() || k.newestCrop.Equal(k.savedCrop) {
		return 0
	}
	return k.crops.unsaved
}
