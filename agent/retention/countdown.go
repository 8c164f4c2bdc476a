package retention

import (
	"cmp"
	"maps"
	"time"
)

const (
	day = 24 * time.Hour
	// Grace is how long Lintel must run, on a trusted clock, between finding that something is due and erasing it.
	Grace = 7 * day
	// saveEvery is the most of a count that a power cut loses, which only delays an erasure.
	saveEvery = time.Hour
)

// Moment is the time by both clocks.
type Moment struct {
	Wall time.Time
	// Running is how long this process has run. No setting of the date changes it.
	Running time.Duration
	// Trusted is whether anything has confirmed Wall.
	Trusted bool
}

// counts is how much of the grace each key has had.
type counts map[string]time.Duration

// countdown gives the grace to each of some things, for as long as they stay due.
type countdown struct {
	// grace is Grace if zero.
	grace time.Duration
	had   counts
	last  Moment
	// unsaved is the running time that the counts on the disk lack.
	unsaved time.Duration
}

// step takes the keys that are due now, and returns those that have had their
// grace. While the clock is not trusted, it neither counts nor forgets.
func (c *countdown) step(now Moment, due []string) (ripe []string) {
	var passed time.Duration
	if c.last.Trusted {
		// A process that was stopped, or a machine that slept, was not running.
		passed = min(now.Running-c.last.Running, 2*stepEvery)
	}
	if c.last = now; !now.Trusted {
		return nil
	}
	before, grace := c.had, cmp.Or(c.grace, Grace)
	c.had = make(counts, len(due))
	for _, key := range due {
		had, known := before[key]
		if known {
			had = min(had+passed, grace)
		}
		if c.had[key] = had; had == grace {
			ripe = append(ripe, key)
		}
	}
	for key := range before {
		if _, still := c.had[key]; !still {
			c.unsaved = saveEvery // at once, lest it count towards a later time
		}
	}
	if !maps.Equal(before, c.had) {
		c.unsaved += passed
	}
	return ripe
}
