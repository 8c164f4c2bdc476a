package control

import (
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"

	"lintel/agent/config"
)

// monotonic has such a reading, which synctest's times lack.
var monotonic = time.Now()

// settableClock is synctest's clock as a board's would be: set moves its wall time, and not its monotonic one.
func settableClock(t *testing.T) (now func() time.Time, set func(by time.Duration)) {
	began, ahead := time.Now(), new(atomic.Int64)
	now = func() time.Time {
		at := monotonic.Add(time.Since(began))
		// Package time has no way to do this. The seconds lie above the 30 bits of nanoseconds in a Time's first word.
		*(*int64)(unsafe.Pointer(&at)) += (began.Unix() - monotonic.Unix() + ahead.Load()) << 30
		return at
	}
	return now, func(by time.Duration) {
		before := now()
		ahead.Add(int64(by.Seconds()))
		require.Zero(t, now().Sub(before))
		require.Equal(t, by, now().Round(0).Sub(before))
	}
}

func TestSettingTheClockMovesTheHoursAndNoTimer(t *testing.T) {
	const week = 7 * 24 * time.Hour
	for _, jump := range []time.Duration{week, -week} {
		jumping(t, "", func(t *testing.T, d *daemon, events *told, set func(time.Duration)) {
			d.see("ann", 0)
			set(jump)
			time.Sleep(4900 * time.Millisecond)
			require.Equal(t, []string{"granted", "unlocked grant"}, events.news())
			time.Sleep(100 * time.Millisecond)
			require.Equal(t, []string{"locked timeout"}, events.news())

			d.see("ann", 0)
			set(jump)
			d.see("ann", 0)
			require.Equal(t, []string{"granted", "unlocked grant"}, events.news(), "her cool-down has not passed")
		})
	}
	jumping(t, "00:00-09:00", func(t *testing.T, d *daemon, events *told, set func(time.Duration)) {
		d.see("dan", 0)
		time.Sleep(time.Minute)
		set(-time.Hour)
		time.Sleep(time.Second)
		d.see("dan", 0)
		require.Equal(t, []string{"granted", "unlocked grant", "stay_open", "stay_open_ended", "locked stay_open", "denied out_of_hours"}, events.news())
		set(2 * time.Hour)
		time.Sleep(time.Minute)
		require.Empty(t, events.news(), "the hours alone open nothing")
	})
}

func jumping(t *testing.T, stayOpen string, play func(t *testing.T, d *daemon, events *told, set func(time.Duration))) {
	scenario(t, func(d *config.Door) { d.StayOpen = hours(t, stayOpen) }, func(t *testing.T, d *daemon, events *told) {
		now, set := settableClock(t)
		d.staff.now.Store(&now)
		play(t, d, events, set)
	})
}
