package control

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/agent/config"
	"lintel/agent/door"
	"lintel/agent/door/ask"
	"lintel/agent/door/wiring"
	"lintel/agent/event"
	"lintel/agent/gallery"
	"lintel/agent/health"
	"lintel/agent/refusal"
	"lintel/agent/watch"
	"lintel/face"
	"lintel/firmware/osdp"
	"lintel/store"
)

// These tests run on synctest's clock, which begins at a Saturday's midnight.

var quiet = slog.New(slog.DiscardHandler)

// staff are real rules: ann may always enter and has a card, dan may by day, and sue is suspended.
type staff struct {
	*access.Book
	people  *gallery.Gallery
	ids     map[string]string
	trusted atomic.Bool
	now     atomic.Pointer[func() time.Time]
}

func newStaff(t *testing.T) *staff {
	s := &staff{ids: map[string]string{}}
	s.now.Store(new(time.Now))
	s.trusted.Store(true)
	people, err := store.OpenPeople(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, people.Close()) })
	s.people, err = gallery.Load(people, "standard")
	require.NoError(t, err)
	s.Book, err = access.Open(people, s.people, access.Site{Zone: time.UTC, Doors: []string{"front"}, ClockTrusted: s.trusted.Load})
	require.NoError(t, err)
	_, err = s.SetGroup(access.Group{Name: "day"})
	require.NoError(t, err)
	_, err = s.SetRule(access.Rule{Name: "days", Group: "day", Doors: []string{"front"}, Hours: hours(t, "00:00-18:00")})
	require.NoError(t, err)
	for name, e := range map[string]access.Edit{
		"ann": {Lists: access.Lists{Doors: []string{"front"}, Cards: []string{"12:1001"}}},
		"dan": {Lists: access.Lists{Groups: []string{"day"}}},
		"sue": {Lists: access.Lists{Doors: []string{"front"}}, Suspended: new(true)},
	} {
		added, err := s.Add(name, e)
		require.NoError(t, err)
		s.ids[name] = added.Person.ID
	}
	return s
}

func hours(t require.TestingT, text string) access.Schedule {
	schedule, err := access.ParseSchedule(text)
	require.NoError(t, err)
	return schedule
}

var front = config.Door{Name: "front", Camera: "porch", Asks: ask.Any, UnlockFor: 5, CoolDown: 3, HeldOpen: 30, ForcedAlarm: true}

// wires stand in for a door's harness.
type wires struct {
	wiring.Door
	mu     sync.Mutex
	demand wiring.Demand
	// unlocks are when the lock was opened.
	unlocks []time.Time
	verdict wiring.Verdict
	failure error
}

func (*wires) Release(config.Door) {}
func (*wires) Claim(config.Door)   {}

func (w *wires) Drive(d wiring.Demand) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if d.Unlocked && !w.demand.Unlocked {
		w.unlocks = append(w.unlocks, time.Now())
	}
	w.demand = d
}

func (w *wires) Present(context.Context, access.Card) (wiring.Verdict, error) {
	return w.verdict, w.failure
}

func (w *wires) now() wiring.Demand {
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.demand
}

// daemon is one run of the doors.
type daemon struct {
	*Controller
	staff *staff
	wires *wires
	stop  func()
}

func start(s *staff, dir string, publish func(event.Event), settings config.Door) *daemon {
	d := &daemon{staff: s, wires: &wires{}}
	d.Controller = New(Options{
		Device: "hall", DataDir: dir, Zone: time.UTC, Rules: s, People: s.people, Publish: publish, Log: quiet,
		Wire:      func(door wiring.Door) Harness { d.wires.Door = door; return d.wires },
		HasCamera: func(string) bool { return true }, Drove: func(string, time.Duration) {}, KeepCrop: func(event.Event, face.Image) {},
		Reporter: health.NewBoard("hall", publish, quiet).Reporter,
	})
	d.now = func() time.Time { return (*s.now.Load())() }
	d.Apply([]config.Door{settings})
	d.stop = background(func(ctx context.Context) error { d.Run(ctx, func() {}); return nil })
	return d
}

func background(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = run(ctx) })
	return func() { cancel(); running.Wait() }
}

func (d *daemon) see(name string, age time.Duration) {
	d.Facing("porch").See(watch.Look{Time: d.now().Add(-age), Person: &event.Person{ID: d.staff.ids[name], Name: name}, Size: 0.2, Sighting: &event.Sighting{}})
}

// told collects events in short.
type told struct {
	mu    sync.Mutex
	words []string
}

func (t *told) publish(e event.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	word := string(e.Type)
	if e.Movement != nil {
		word = string(e.Change)
	}
	if e.Reason != "" && e.Fault == nil {
		word += " " + e.Reason
	}
	t.words = append(t.words, word)
}

func (t *told) news() (words []string) {
	synctest.Wait()
	t.mu.Lock()
	defer t.mu.Unlock()
	words, t.words = t.words, nil
	return words
}

func scenario(t *testing.T, change func(*config.Door), play func(t *testing.T, d *daemon, events *told)) {
	s, settings := newStaff(t), front
	change(&settings)
	synctest.Test(t, func(t *testing.T) {
		events := &told{}
		d := start(s, t.TempDir(), events.publish, settings)
		defer d.stop()
		play(t, d, events)
	})
}

func TestAnUntrustedClockStopsOnlyWhatDependsOnTheTime(t *testing.T) {
	scenario(t, func(d *config.Door) { d.StayOpen = hours(t, "00:00-01:00") }, func(t *testing.T, d *daemon, events *told) {
		d.staff.trusted.Store(false)
		d.see("dan", 0)
		d.see("ann", 0)
		time.Sleep(time.Minute)
		require.Equal(t, []string{"denied clock_untrusted", "granted", "unlocked grant", "locked timeout"}, events.news())

		d.staff.trusted.Store(true)
		d.see("dan", 0)
		time.Sleep(58 * time.Minute)
		require.Equal(t, wiring.Demand{Unlocked: true, Indicator: true}, d.wires.now())
		time.Sleep(time.Minute)
		require.Equal(t, []string{"granted", "unlocked grant", "stay_open", "stay_open_ended", "locked stay_open"}, events.news())
	})
}

func TestNewSettingsMoveNoLock(t *testing.T) {
	scenario(t, func(*config.Door) {}, func(t *testing.T, d *daemon, events *told) {
		longer, shadow := front, front
		longer.UnlockFor, longer.RemoteUnlock, shadow.Shadow = 60, true, true
		changed := d.Changed()
		d.Apply([]config.Door{longer})
		<-changed
		require.True(t, d.Doors()[0].RemoteUnlock)
		require.Empty(t, events.news())

		d.see("ann", 0)
		d.Apply([]config.Door{front})
		require.Equal(t, []string{"granted", "unlocked grant"}, events.news())
		d.Apply([]config.Door{shadow})
		d.see("dan", 0)
		require.Equal(t, []string{"locked stop", "would_grant"}, events.news())
		d.Apply(nil)
		require.Nil(t, d.Facing("porch"))
		require.Len(t, d.wires.unlocks, 1)
	})
}

func TestRemoteUnlockIsOffUntilSwitchedOn(t *testing.T) {
	scenario(t, func(*config.Door) {}, func(t *testing.T, d *daemon, events *told) {
		require.Equal(t, refusal.Forbidden, refusal.KindOf(d.Unlock(t.Context(), door.Remote{Door: "front"})))
		require.Equal(t, refusal.NotFound, refusal.KindOf(d.Unlock(t.Context(), door.Remote{AtMachine: true})), "no name is not every door")
		require.NoError(t, d.Unlock(t.Context(), door.Remote{Door: "front", AtMachine: true}))
		require.Equal(t, []string{"denied remote_unlock_off", "granted", "unlocked grant"}, events.news())
	})
}

func TestAnUnlockFailsWhileTheLockIsAtFault(t *testing.T) {
	scenario(t, func(*config.Door) {}, func(t *testing.T, d *daemon, _ *told) {
		unlock := func() error { return d.Unlock(t.Context(), door.Remote{Door: "front", AtMachine: true}) }
		for _, part := range []string{"lock", "relay"} {
			d.all()[0].Fault(part, errors.New("it does not answer"))
			require.ErrorContains(t, unlock(), "it does not answer")
			d.all()[0].Fault(part, nil)
		}
		d.all()[0].Fault("contact", errors.New("it does not answer"))
		require.NoError(t, unlock())
	})
}

func TestTheSignalsShowThePanelsVerdict(t *testing.T) {
	scenario(t, func(d *config.Door) { d.OSDP.Port = "/dev/null" }, func(t *testing.T, d *daemon, events *told) {
		for _, c := range []struct {
			verdict wiring.Verdict
			failure error
			lit     bool
			want    []string
		}{
			{osdp.Granted, nil, true, []string{"sent", "panel_granted"}},
			{osdp.Denied, nil, false, []string{"sent", "panel_denied"}},
			{osdp.Unknown, nil, false, []string{"sent"}},
			{"", errors.New("offline"), false, []string{"sent", "denied not_delivered"}},
		} {
			d.wires.verdict, d.wires.failure = c.verdict, c.failure
			d.see("ann", 0)
			require.Equal(t, c.want, events.news())
			require.Equal(t, c.lit, d.wires.now().Indicator)
			time.Sleep(time.Minute)
		}
		require.Equal(t, refusal.Conflict, refusal.KindOf(d.Unlock(t.Context(), door.Remote{Door: "front", AtMachine: true})))
		require.Equal(t, []string{"denied remote_unlock_off"}, events.news())
		require.Empty(t, d.wires.unlocks)
	})
}

func TestALockdownThatCannotBeSavedHoldsAndIsSavedLater(t *testing.T) {
	scenario(t, func(*config.Door) {}, func(t *testing.T, d *daemon, events *told) {
		folder := filepath.Join(d.DataDir, "lockdown")
		require.NoError(t, errors.Join(os.RemoveAll(folder), os.WriteFile(folder, nil, 0o600)))
		require.True(t, d.lockdowns.has("front"), "what cannot be read counts as a lockdown")
		require.ErrorContains(t, d.Lockdown(t.Context(), "", true), "could not be saved")
		d.see("ann", 0)
		require.Equal(t, []string{"lockdown", "health", "denied lockdown"}, events.news())

		require.NoError(t, os.Remove(folder))
		time.Sleep(time.Minute)
		require.Equal(t, []string{"health"}, events.news())
		stopped := Stopped{Config: config.Config{DataDir: config.Path(d.DataDir), Doors: []config.Door{front}}}
		require.True(t, slices.ContainsFunc(stopped.Doors(), func(s door.Status) bool { return s.State.Lockdown }))
	})
}

func TestALockdownOfTheSiteHoldsForADoorThatIsNewOrRenamed(t *testing.T) {
	scenario(t, func(*config.Door) {}, func(t *testing.T, d *daemon, _ *told) {
		named := func(names ...string) (doors []config.Door) {
			for _, name := range names {
				doors = append(doors, config.Door{Name: name, Asks: ask.Any})
			}
			return doors
		}
		lockedDown := func(c door.Controls) (flags []bool) {
			for _, s := range c.Doors() {
				flags = append(flags, s.State.Lockdown)
			}
			return flags
		}
		require.NoError(t, d.Lockdown(t.Context(), "", true))
		d.Apply(named("main"))
		require.Equal(t, []bool{true}, lockedDown(d))

		d.stop()
		again := start(d.staff, d.DataDir, d.Publish, named("side")[0])
		defer again.stop()
		require.Equal(t, []bool{true}, lockedDown(again))
		require.NoError(t, again.Lockdown(t.Context(), "side", false))
		again.Apply(named("side", "main", "back"))
		require.Equal(t, []bool{false, true, false}, lockedDown(again))

		again.stop()
		stopped := Stopped{Config: config.Config{DataDir: config.Path(d.DataDir), Doors: named("side")}}
		require.NoError(t, stopped.Lockdown(t.Context(), "", true))
		stopped.Config.Doors = named("side", "shed")
		require.NoError(t, stopped.Lockdown(t.Context(), "side", false))
		require.Equal(t, []bool{false, true}, lockedDown(stopped))
	})
}
