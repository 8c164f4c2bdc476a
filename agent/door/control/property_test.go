package control

import (
	"context"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/agent/access"
	"lintel/agent/config"
	"lintel/agent/door"
	"lintel/agent/event"
	"lintel/agent/journal"
	"lintel/store"
)

// life is a door and its real journal, through stops and kills. What it knows
// of why the door may be unlocked comes from what was done to it, and not from the door.
type life struct {
	*daemon
	t        *rapid.T
	staff    *staff
	settings config.Door
	dir      string

	store *store.Journal
	log   *journal.Log
	// stopWriting is nil while the journal's disk is stuck.
	stopWriting func()

	granted, pressed, entered time.Time
	fire, lockdown            bool
	// runs are the unlocks of each run so far, and killed whether it ended so.
	runs []pastRun
}

type pastRun struct {
	began, ended time.Time
	unlocks      []time.Time
	killed       bool
}

func (l *life) boot() {
	var err error
	l.store, err = store.OpenJournal(l.dir)
	require.NoError(l.t, err)
	l.log, err = journal.New(l.store, l.staff.people, "hall", quiet)
	require.NoError(l.t, err)
	l.runs = append(l.runs, pastRun{began: time.Now()})
	l.log.Begin()
	if l.stopWriting = nil; rapid.Bool().Draw(l.t, "the disk works") {
		l.stopWriting = background(l.log.Run)
	}
	l.daemon = start(l.staff, l.dir, l.log.Append, l.settings)
	l.granted, l.pressed, l.entered = time.Time{}, time.Time{}, time.Time{}
	l.wires.Found(door.Fire, l.fire)
	l.wires.Found(door.Exit, rapid.Bool().Draw(l.t, "exit is stuck"))
}

// end stops the run. A kill closes the journal first, so nothing more reaches it.
func (l *life) end(killed bool) {
	synctest.Wait()
	if killed {
		require.NoError(l.t, l.store.Close())
	}
	l.stop()
	require.False(l.t, l.wires.now().Unlocked)
	if l.stopWriting == nil {
		l.stopWriting = background(l.log.Run)
	}
	l.stopWriting()
	_ = l.store.Close()
	run := &l.runs[len(l.runs)-1]
	run.unlocks, run.killed, run.ended = l.wires.unlocks, killed, time.Now()
	time.Sleep(time.Second)
}

// The stay-open hours, and dan's, are from midnight to these.
const stayOpenUntil, danUntil = 9, 18

func (l *life) admit(atDoor bool) {
	if now := time.Now(); !l.lockdown {
		if l.granted = now; atDoor && now.UTC().Hour() < stayOpenUntil {
			l.entered = now
		}
	}
}

func (l *life) mayBeUnlocked() bool {
	now, unlockFor := time.Now(), time.Duration(l.settings.UnlockFor)*time.Second
	// The hours are looked at once a second.
	stayOpen := now.Before(l.entered.UTC().Truncate(24 * time.Hour).Add(stayOpenUntil*time.Hour + time.Second))
	return l.fire || now.Sub(l.pressed) < unlockFor || now.Sub(l.granted) < unlockFor || stayOpen
}

func (l *life) actions() map[string]func(*rapid.T) {
	ctx := context.Background()
	return map[string]func(*rapid.T){
		"wait": func(t *rapid.T) {
			time.Sleep(rapid.SampledFrom([]time.Duration{time.Millisecond, time.Second, 4999 * time.Millisecond, 5 * time.Second, 3 * time.Minute}).Draw(t, "for"))
		},
		"face": func(t *rapid.T) {
			name, stale := rapid.SampledFrom([]string{"ann", "dan", "sue", "removed"}).Draw(t, "who"), rapid.Bool().Draw(t, "stale")
			if l.see(name, map[bool]time.Duration{true: 2 * time.Second}[stale]); !stale && (name == "ann" || name == "dan" && time.Now().UTC().Hour() < danUntil) {
				l.admit(true)
			}
		},
		"card": func(t *rapid.T) {
			number := rapid.Uint64Range(1001, 1002).Draw(t, "number")
			if l.wires.Card(access.Card{Value: 12<<16 | number}); number == 1001 {
				l.admit(true)
				require.True(t, l.lockdown || l.wires.now().Unlocked)
			}
		},
		"remote": func(*rapid.T) {
			if _ = l.Unlock(ctx, door.Remote{Door: "front"}); l.settings.RemoteUnlock {
				l.admit(false)
			}
		},
		"exit":    func(*rapid.T) { l.wires.Sense(door.Exit, true); l.pressed = time.Now() },
		"fire":    func(*rapid.T) { l.fire = !l.fire; l.wires.Sense(door.Fire, l.fire) },
		"contact": func(t *rapid.T) { l.wires.Sense(door.Contact, rapid.Bool().Draw(t, "open")) },
		"lockdown": func(t *rapid.T) {
			if l.lockdown = !l.lockdown; l.lockdown {
				l.granted, l.entered = time.Time{}, time.Time{}
			}
			require.NoError(t, l.Lockdown(ctx, "front", l.lockdown))
		},
		"reload": func(t *rapid.T) {
			before := l.wires.now()
			l.settings.RemoteUnlock = !l.settings.RemoteUnlock
			l.Apply([]config.Door{l.settings})
			require.Equal(t, before.Unlocked, l.wires.now().Unlocked)
		},
		"restart": func(t *rapid.T) {
			l.end(rapid.Bool().Draw(t, "killed"))
			l.boot()
		},
		"": func(t *rapid.T) {
			unlocked := l.wires.now().Unlocked
			require.True(t, !unlocked || l.mayBeUnlocked(), "unlocked for no reason, or for too long")
			require.True(t, unlocked || !l.fire)
			require.Equal(t, l.lockdown, l.Doors()[0].State.Lockdown)
		},
	}
}

// audit holds what the lock did against what the journal kept.
func (l *life) audit() {
	l.boot()
	events, _, err := l.log.Find(journal.Filter{}, 0, 10_000)
	require.NoError(l.t, err)
	l.end(false)
	slices.Reverse(events)
	for i, run := range l.runs[:len(l.runs)-1] {
		var journalled int
		var gapFollows bool
		for _, e := range events {
			// The journal keeps milliseconds, and this clock stops only on them.
			if at := e.Time.Time; e.Movement != nil && e.Change == event.Unlocked && !at.Before(run.began) && !at.After(run.ended) {
				require.WithinDuration(l.t, run.unlocks[journalled], at, 0)
				journalled++
			} else if e.Fault != nil && e.Fault.Fault == journal.FaultGap && at.After(run.ended) && !gapFollows {
				// A run that was killed too may have lost the gap, and then its own stands for both.
				gapFollows = !slices.ContainsFunc(l.runs[i+1:], func(r pastRun) bool { return !r.killed && r.ended.Before(at) })
			}
		}
		require.True(l.t, journalled == len(run.unlocks) || run.killed && gapFollows, "run %d: %d of %d unlocks", i, journalled, len(run.unlocks))
	}
}

func TestNoUnlockLacksAReasonAnEndOrARecord(t *testing.T) {
	s, settings := newStaff(t), front
	settings.StayOpen = hours(t, "00:00-09:00")
	parent := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			dir, err := os.MkdirTemp(parent, "")
			require.NoError(t, err)
			defer os.RemoveAll(dir)
			time.Sleep(time.Duration(rapid.SampledFrom([]int{stayOpenUntil, danUntil, 24}).Draw(t, "hour"))*time.Hour - 2*time.Minute)
			l := &life{t: t, staff: s, settings: settings, dir: dir}
			l.boot()
			func() {
				defer l.end(rapid.Bool().Draw(t, "killed at last"))
				t.Repeat(l.actions())
			}()
			l.audit()
		})
	})
}
