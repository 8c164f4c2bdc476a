// Package clock knows whether the time can be trusted. A board has no battery
// clock, so after a power cut it may be days behind.
package clock

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"lintel/agent/refusal"
	"lintel/store"
)

// Source is what confirmed the time.
type Source string

// The sources.
const (
	NTP   Source = "ntp"
	RTC   Source = "rtc"
	Admin Source = "admin"
)

const (
	// tolerance is how far two clocks that agree may differ.
	tolerance = 2 * time.Minute
	lookEvery = time.Second
	recordKey = "confirmed"
)

// earliest precedes every release, so a clock that shows less is wrong.
var earliest = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

var errUntrusted = errors.New("nothing has confirmed the clock since boot, so whatever depends on the time is denied; " +
	"let the board reach an NTP server, or check the time and run `lintel clock confirm`")

// confirmation is stored, since the kernel forgets NTP's after some hours without it.
type confirmation struct {
	Boot   string
	Source Source
	Time   time.Time
}

// Clock is trusted from its first confirmation to the next boot.
type Clock struct {
	machine Machine
	table   store.Table[confirmation]
	// current is nil until the clock is trusted.
	current atomic.Pointer[confirmation]

	mu     sync.Mutex
	stored confirmation
}

// Open recalls a confirmation of this boot, or else looks for one. It writes nothing.
func Open(people *store.People, machine Machine) *Clock {
	c := &Clock{machine: machine, table: store.NewTable[confirmation](people, "clock")}
	all, _ := c.table.All() // a record that cannot be read confirms nothing
	if c.stored = all[recordKey]; c.stored.Boot != "" && c.stored.Boot == machine.bootID() {
		c.current.Store(new(c.stored))
	} else {
		c.look(time.Now())
	}
	return c
}

// Trusted never waits.
func (c *Clock) Trusted() bool { return c.current.Load() != nil }

// Source is empty while the clock is not trusted.
func (c *Clock) Source() Source {
	if current := c.current.Load(); current != nil {
		return current.Source
	}
	return ""
}

// Confirm takes an admin's word that the clock, which shows now, is right. theirs
// is the time on the admin's own clock.
func (c *Clock) Confirm(now, theirs time.Time) error {
	if now.Before(earliest) || now.Sub(theirs).Abs() > tolerance {
		return refusal.Conflict.Errorf("the board's clock shows %s, which is wrong; set it first, with `timedatectl set-time` or `date --set`", now.Format("2006-01-02 15:04 MST"))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current.Store(&confirmation{c.machine.bootID(), Admin, now.UTC()})
	if err := c.save(); err != nil {
		return errors.Join(errors.New("the confirmation could not be stored, so it holds only until Lintel stops"), err)
	}
	return nil
}

// Run watches for a confirmation until ctx ends. Its lack is reported as a fault only while it matters.
func (c *Clock) Run(ctx context.Context, matters func() bool, report func(error)) error {
	for tick := time.Tick(lookEvery); ; {
		c.mu.Lock()
		c.look(time.Now())
		_ = c.save() // it holds in memory meanwhile, and is tried again
		c.mu.Unlock()
		if !c.Trusted() && matters() {
			report(errUntrusted)
		} else {
			report(nil)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
}

func (c *Clock) look(now time.Time) {
	var source Source
	switch {
	case c.Trusted() || now.Before(earliest):
		return
	case c.machine.Synchronised():
		source = NTP
	case !now.Before(c.stored.Time) && c.machine.rtcAgrees(now):
		source = RTC
	default:
		return
	}
	c.current.Store(&confirmation{c.machine.bootID(), source, now.UTC()})
}

func (c *Clock) save() error {
	current := c.current.Load()
	if current == nil || *current == c.stored {
		return nil
	}
	err := c.table.Put(recordKey, *current)
	if err == nil {
		c.stored = *current
	}
	return err
}
