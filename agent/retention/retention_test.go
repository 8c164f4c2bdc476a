package retention

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/store"
)

var start = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

const year = 365 * day

// board is a keeper with made-up holdings, and clocks that a test moves.
type board struct {
	testing.TB
	*Keeper
	dir   string
	disk  *store.People
	now   Moment
	fault error

	// consents has everyone, and when their consent ends.
	consents map[string]time.Time
	journal  []time.Time
	crops    []time.Time
	// permits says when each ends.
	permits map[string]time.Time
	refuse  error
}

func newBoard(tb testing.TB, s Settings) *board {
	b := &board{TB: tb, dir: tb.TempDir(), now: Moment{Wall: start, Trusted: true}, consents: map[string]time.Time{}}
	var err error
	b.disk, err = store.OpenPeople(b.dir)
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = b.disk.Close() })
	b.Keeper = Open(b.disk, b)
	b.Apply(s)
	return b
}

// cut loses the power for a while.
func (b *board) cut(off time.Duration) {
	s := b.settings
	b.Keeper, b.now.Running, b.now.Wall = Open(b.disk, b), 0, b.now.Wall.Add(off)
	b.Apply(s)
}

func (b *board) run(span time.Duration) {
	for ; span > 0; span -= 2 * stepEvery {
		b.fault = b.Step(b.Context(), b.now)
		b.now.Wall, b.now.Running = b.now.Wall.Add(2*stepEvery), b.now.Running+2*stepEvery
	}
}

func (b *board) written() string {
	content, err := os.ReadFile(filepath.Join(b.dir, "people.db"))
	require.NoError(b, err)
	return string(content)
}

func (b *board) WithoutConsent(now time.Time) (due []Due) {
	for person, end := range b.consents {
		if now.After(end) {
			due = append(due, Due{person, NoConsent, end.String()})
		}
	}
	return due
}

func (b *board) ExpiredBy(then time.Time) (due []Due) {
	for person, end := range b.permits {
		if then.After(end) {
			due = append(due, Due{person, Expired, end.String()})
		}
	}
	return due
}

func (b *board) Everyone() []string { return slices.Sorted(maps.Keys(b.consents)) }

func (*board) LastContact(person string, _ time.Time) time.Time {
	if person == "newcomer" {
		return start.Add(20 * day)
	}
	return start.Add(-10 * year)
}

func (b *board) Erase(d Due) error {
	if b.refuse == nil {
		delete(b.consents, d.Person)
		delete(b.permits, d.Person)
	}
	return b.refuse
}

func (b *board) OldestEvent(now time.Time) time.Time { return append(b.journal, now)[0] }

func (b *board) ExpireEvents(before, _ time.Time) error {
	b.journal = slices.DeleteFunc(b.journal, before.After)
	return nil
}

func (b *board) CropTimes() (oldest, newest time.Time) {
	if len(b.crops) == 0 {
		return oldest, newest
	}
	return slices.MinFunc(b.crops, time.Time.Compare), slices.MaxFunc(b.crops, time.Time.Compare)
}

func (b *board) ExpireCrops(before time.Time) error {
	b.crops = slices.DeleteFunc(b.crops, before.After)
	return nil
}

func TestOnlyAWeekOfRunningOnATrustedClockErases(t *testing.T) {
	b := newBoard(t, Settings{})
	b.consents["ada"] = start
	b.run(3 * day)
	b.cut(2 * year)
	b.now.Trusted = false
	b.run(30 * day)
	require.ErrorIs(t, b.fault, errUntrusted)
	require.InDelta(t, 4*24, b.Waiting(b.now.Wall)[0].Left.Hours(), 1.5)

	b.now.Trusted = true
	b.SetPlace(Door)
	b.run(30 * day)
	b.SetPlace(Manager)
	b.run(time.Hour)
	b.now.Running += 30 * day // stopped by a signal
	b.run(4*day - 2*time.Hour)
	require.Contains(t, b.consents, "ada")

	b.refuse = errors.New("the disk is read-only")
	b.run(3 * time.Hour)
	require.ErrorIs(t, b.fault, b.refuse)
	b.refuse = nil
	b.run(1)
	require.Empty(t, b.consents)
	require.NoError(t, b.fault)
}

func TestAWrongDateThatIsMendedInTheWeekDestroysNothing(t *testing.T) {
	for _, fromTheStart := range []bool{false, true} {
		b := newBoard(t, Settings{CropDays: 30, EventDays: 90, UnseenDays: 90, ExpiredDays: 1})
		b.consents["ada"], b.permits = start.Add(year), map[string]time.Time{"ada": start.Add(year)}
		b.journal, b.crops = []time.Time{start}, []time.Time{start}
		b.run(time.Hour)
		for range 2 {
			if b.now.Wall = b.now.Wall.Add(20 * year); fromTheStart {
				b.cut(0)
			}
			b.run(6 * day)
			b.now.Wall = b.now.Wall.Add(-20 * year)
			b.run(1)
			b.cut(0)
			b.run(1)
		}
		require.Len(t, b.consents, 1)
		require.Len(t, b.journal, 1)
		require.Len(t, b.crops, 1)
	}
}

func TestPeopleGoSomeDaysAndAWeekAfterTheirPermit(t *testing.T) {
	b := newBoard(t, Settings{})
	b.permits = map[string]time.Time{"left": start.Add(day), "renewed": start.Add(day), "stays": start.Add(year)}
	require.Empty(t, b.Waiting(start.Add(2*year)), "there is no limit unless one is set")
	b.Apply(Settings{ExpiredDays: 10})
	b.run(11 * day)
	require.Empty(t, b.Waiting(b.now.Wall))
	b.run(7*day - time.Hour)
	require.Len(t, b.Waiting(b.now.Wall), 2)
	b.permits["renewed"] = start.Add(2 * day)
	b.run(2 * time.Hour)
	require.ElementsMatch(t, []string{"renewed", "stays"}, slices.Collect(maps.Keys(b.permits)))
}

func TestNothingIsWrittenWhileNothingIsDue(t *testing.T) {
	b := newBoard(t, Settings{CropDays: 7})
	b.consents["ada"], b.journal, b.crops = start.Add(year), []time.Time{start.Add(-year)}, []time.Time{start}
	b.cut(0)
	before := b.written()
	b.Saw("ada")
	b.run(30 * day)
	require.True(t, before == b.written())
	require.Empty(t, b.crops)

	b.consents["ada"] = start
	writes := 0
	for range day / (2 * stepEvery) {
		if b.run(1); before != b.written() {
			before, writes = b.written(), writes+1
		}
	}
	require.InDelta(t, 24, writes, 1)
}

func TestAStopKeepsTheCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBoard(t, Settings{})
		b.consents["ada"] = time.Time{}
		ctx, cancel := context.WithTimeout(t.Context(), 21*time.Minute)
		defer cancel()
		require.NoError(t, b.Run(ctx, func() bool { return true }, func(err error) { require.NoError(t, err) }))
		b.cut(0)
		require.Equal(t, Grace-20*time.Minute, b.Waiting(start)[0].Left)
	})
}

func TestEventsGoWithinADayOfTheirAge(t *testing.T) {
	for _, days := range []int{1, 10} {
		b := newBoard(t, Settings{EventDays: days})
		for i := range 20 {
			b.journal = append(b.journal, b.now.Wall)
			b.run(day)
			if age := b.now.Wall.Sub(b.OldestEvent(b.now.Wall)); i > 10 {
				require.GreaterOrEqual(t, age, time.Duration(days)*day)
				require.LessOrEqual(t, age, time.Duration(days+1)*day)
			}
		}
	}
}

func TestCropsGoWithinADayOfTheirAgeOnAnyClock(t *testing.T) {
	for _, days := range []int{1, 7} {
		b := newBoard(t, Settings{CropDays: days})
		b.now.Trusted = days == 1
		for range 4 * 10 {
			b.crops = append(b.crops, b.now.Wall)
			b.run(6 * time.Hour)
		}
		life := time.Duration(days) * day
		require.WithinRange(t, b.crops[0], b.now.Wall.Add(-life-day), b.now.Wall.Add(-life))
		b.Apply(Settings{})
		b.run(1)
		require.Empty(t, b.crops)
	}
}

func TestCropsGoAlsoWhereThePowerIsCutEachNight(t *testing.T) {
	b := newBoard(t, Settings{CropDays: 2})
	for range 8 {
		for range 12 {
			b.crops = append(b.crops, b.now.Wall)
			b.run(time.Hour)
		}
		b.cut(12 * time.Hour)
	}
	require.WithinRange(t, b.crops[0], b.now.Wall.Add(-6*day), b.now.Wall.Add(-4*day))
}

func TestAbsenceCountsFromTheLastOfSightingEnrolmentAndSetting(t *testing.T) {
	b := newBoard(t, Settings{UnseenDays: 30})
	for _, person := range []string{"absent", "back in time", "by night", "newcomer"} {
		b.consents[person] = start.Add(year)
	}
	b.run(10 * day)
	b.cut(0)
	b.now.Trusted = false
	b.Saw("by night")
	b.run(time.Hour)
	b.cut(0)
	b.now.Trusted = true
	b.run(27 * day)
	require.Len(t, b.Waiting(b.now.Wall), 2)
	b.Saw("back in time")
	b.run(day)
	require.Equal(t, []string{"back in time", "by night", "newcomer"}, b.Everyone())

	b.SetPlace(Manager)
	b.run(60 * day)
	require.ErrorIs(t, b.fault, errInFleet)
	require.Len(t, b.Everyone(), 3)
	b.cut(0)
	require.Empty(t, b.LastSeen("back in time"))
}

func TestNothingRipensWithoutAWholeGraceOfBeingDue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var c countdown
		var now Moment
		var had time.Duration
		for range rapid.IntRange(1, 12).Draw(t, "spells") {
			now.Trusted = rapid.IntRange(0, 3).Draw(t, "trust") > 0
			due := []string{"ada"}[:min(1, rapid.IntRange(0, 5).Draw(t, "due"))]
			if now.Trusted && len(due) == 0 {
				had = 0
			}
			for i := range rapid.IntRange(1, 1500).Draw(t, "steps") {
				if now.Running += stepEvery; now.Trusted && len(due) > 0 {
					had += stepEvery
				}
				ripe := len(c.step(now, due)) > 0
				if ripe && had < Grace || !ripe && now.Trusted && len(due) > 0 && had > Grace+13*stepEvery {
					t.Fatalf("ripe is %v after %v, at step %d", ripe, had, i)
				}
			}
		}
	})
}
