package door

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/agent/event"
)

var usual = Settings{UnlockFor: 5 * time.Second, HeldOpenAfter: 30 * time.Second, ForcedAlarm: true}

// bench is a machine with a clock that wakes it only when it has asked to be woken.
type bench struct {
	*Machine
	now time.Time
}

func newBench(lockdown bool) *bench { return &bench{NewMachine(usual, lockdown), time.Unix(1000, 0)} }

func (b *bench) wait(span time.Duration) *bench {
	end := b.now.Add(span)
	for next := b.Next(b.now); !next.IsZero() && !next.After(end); next = b.Next(b.now) {
		b.now = next
		b.Tick(next)
	}
	b.now = end
	return b
}

func (b *bench) after(seconds float64) *bench { return b.wait(time.Duration(seconds * 1e9)) }

func (b *bench) then(do func(time.Time)) *bench { do(b.now); return b }
func (b *bench) grant() *bench                  { b.Grant(b.now, true); return b }
func (b *bench) remote() *bench                 { b.Grant(b.now, false); return b }
func (b *bench) lock() *bench                   { return b.then(b.Lock) }
func (b *bench) stop() *bench                   { return b.then(b.Stop) }
func (b *bench) on(i Input) *bench              { b.Sense(b.now, i, true); return b }
func (b *bench) off(i Input) *bench             { b.Sense(b.now, i, false); return b }
func (b *bench) found(i Input) *bench           { b.Found(b.now, i, true); return b }
func (b *bench) lockdown(on bool) *bench        { b.SetLockdown(b.now, on); return b }
func (b *bench) day(day string) *bench          { b.SetHours(b.now, day); return b }

func (b *bench) story() (story string) {
	for _, step := range b.Steps() {
		if story += " " + string(step.Change); step.Cause != "" {
			story += ":" + string(step.Cause)
		}
	}
	return story
}

func TestStories(t *testing.T) {
	door := func() *bench { return newBench(false) }
	for name, c := range map[string]struct {
		door *bench
		want string
	}{
		"a grant lasts its time":     {door().grant().after(4.9), " unlocked:grant"},
		"and no longer":              {door().grant().after(5), " unlocked:grant locked:timeout"},
		"a second grant extends it":  {door().grant().after(3).grant().after(4), " unlocked:grant"},
		"closing relocks":            {door().grant().on(Contact).off(Contact), " unlocked:grant opened closed locked:closed"},
		"forced":                     {door().on(Contact).off(Contact), " opened forced_open closed"},
		"pulled at the last moment":  {door().grant().after(5.5).on(Contact), " unlocked:grant locked:timeout opened"},
		"held":                       {door().grant().on(Contact).after(30), " unlocked:grant opened locked:timeout held_open"},
		"open at the start":          {door().found(Contact).after(29), " opened"},
		"a stuck exit button":        {door().on(Exit).after(60), " exit_request unlocked:exit locked:timeout"},
		"exit pressed at the start":  {door().found(Exit).after(60), ""},
		"fire at the start":          {door().found(Fire).after(600), " fire unlocked:fire"},
		"fire outranks lockdown":     {newBench(true).on(Fire).lock().off(Fire), " fire unlocked:fire fire_ended locked:fire"},
		"no alarm in a fire":         {door().on(Fire).on(Contact).after(600).off(Fire).after(29), " fire unlocked:fire opened fire_ended locked:fire"},
		"exit outranks lockdown":     {door().on(Exit).lockdown(true).after(4), " exit_request unlocked:exit lockdown"},
		"lockdown outranks a grant":  {door().grant().lockdown(true).grant().lockdown(false), " unlocked:grant lockdown locked:lockdown lockdown_ended"},
		"stay-open waits":            {door().day("mon").remote().after(60), " unlocked:grant locked:timeout"},
		"for a grant within hours":   {door().grant().after(60).day("mon"), " unlocked:grant locked:timeout"},
		"and then lasts":             {door().day("mon").grant().on(Contact).after(600).off(Contact), " unlocked:grant stay_open opened closed"},
		"each day waits anew":        {door().day("mon").grant().after(60).day("tue"), " unlocked:grant stay_open stay_open_ended locked:stay_open"},
		"lockdown ends it":           {door().day("mon").grant().lockdown(true).lockdown(false), " unlocked:grant stay_open lockdown stay_open_ended locked:lockdown lockdown_ended"},
		"locking by hand ends it":    {door().day("mon").grant().lock().grant().after(5), " unlocked:grant stay_open stay_open_ended locked:command unlocked:grant locked:timeout"},
		"tampering unlocks nothing":  {door().on(Tamper).off(Tamper), " tamper tamper_ended"},
		"a stop locks, and for good": {door().grant().stop().grant(), " unlocked:grant locked:stop"},
	} {
		require.Equal(t, c.want, c.door.story(), name)
	}
}

func TestSignals(t *testing.T) {
	listen := func(b *bench) (heard string) {
		for range 7 {
			indicator, buzzer := b.Signals(b.now)
			heard += map[[2]bool]string{{}: ".", {true, false}: "i", {false, true}: "b", {true, true}: "B"}[[2]bool{indicator, buzzer}]
			b.wait(beat)
		}
		return heard
	}
	b := newBench(false)
	require.Equal(t, ".......", listen(b))
	b.Play(b.now, CueDenied)
	require.Equal(t, "b.b.b..", listen(b))
	require.Zero(t, b.Next(b.now), "an idle door sets no timer")
	require.Equal(t, "iiiiiii", listen(b.grant()))
	require.Equal(t, "bbbbbbb", listen(b.after(10).on(Contact)))
	require.Equal(t, ".......", listen(b.off(Contact)))
}

// The model knows only what was done to the door, and so what may excuse an unlock.
func TestTheLockMovesForAReasonAndEachMoveIsTold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := newBench(false)
		var granted, pressed time.Time
		var fire, lockdown, entered bool
		var day string
		told := b.State()
		within := func(since time.Time) bool { return b.now.Sub(since) < usual.UnlockFor }
		t.Repeat(map[string]func(*rapid.T){
			"wait": func(t *rapid.T) { b.wait(time.Duration(rapid.IntRange(0, 40_000).Draw(t, "ms")) * time.Millisecond) },
			"grant": func(t *rapid.T) {
				atDoor := rapid.Bool().Draw(t, "at the door")
				if b.Grant(b.now, atDoor); !lockdown {
					granted, entered = b.now, entered || atDoor && day != ""
					require.False(t, b.State().Locked)
				}
			},
			"exit": func(t *rapid.T) {
				pressed = b.on(Exit).off(Exit).now
				require.False(t, b.State().Locked, "nothing shuts people in")
			},
			"fire":    func(*rapid.T) { fire = !fire; b.Sense(b.now, Fire, fire) },
			"contact": func(t *rapid.T) { b.Sense(b.now, Contact, rapid.Bool().Draw(t, "open")) },
			"tamper":  func(t *rapid.T) { b.Sense(b.now, Tamper, rapid.Bool().Draw(t, "open")) },
			"lock":    func(*rapid.T) { b.lock(); granted, entered = time.Time{}, false },
			"lockdown": func(*rapid.T) {
				if lockdown = !lockdown; lockdown {
					granted, entered = time.Time{}, false
				}
				b.lockdown(lockdown)
			},
			"hours": func(t *rapid.T) {
				was := day
				day = rapid.SampledFrom([]string{"", "mon", "tue"}).Draw(t, "day")
				b.day(day)
				entered = entered && day == was
			},
			"restart": func(t *rapid.T) {
				b.Machine = NewMachine(usual, b.State().Lockdown)
				told, granted, pressed, entered = b.State(), time.Time{}, time.Time{}, false
				b.day(day)
				b.Found(b.now, Fire, fire)
				b.Found(b.now, Exit, rapid.Bool().Draw(t, "exit"))
				b.Found(b.now, Contact, rapid.Bool().Draw(t, "open"))
			},
			"": func(t *rapid.T) {
				state := b.State()
				require.True(t, state.Locked || fire || within(pressed) || within(granted) || entered, "unlocked for no reason")
				require.False(t, fire && state.Locked)
				require.Equal(t, lockdown, state.Lockdown)
				require.False(t, !state.Open && (state.ForcedOpen || state.HeldOpen))
				for _, step := range b.Steps() {
					require.Equal(t, step.Change == event.Unlocked || step.Change == event.Locked, step.State.Locked != told.Locked)
					told = step.State
				}
				require.Equal(t, state, told)
			},
		})
	})
}
