package journal

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"lintel/agent/event"
	"lintel/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type names map[string]string

func (n names) Name(id string) (string, bool) { name, ok := n[id]; return name, ok }

// card is a real journal on a disk that can be made full, stuck or unreadable.
type card struct {
	*store.Journal
	dir              string
	full, unreadable atomic.Bool
	stuck            chan struct{} // writes wait for it to close
	writes           atomic.Int64
	names            names
}

func (c *card) Write(records []store.Record, state []byte) (store.Pruning, error) {
	if c.stuck != nil {
		<-c.stuck
	}
	if c.full.Load() {
		return store.Pruning{}, syscall.ENOSPC
	}
	c.writes.Add(1)
	return c.Journal.Write(records, state)
}

func (c *card) Scan(s store.Scan) ([]store.Record, uint64, error) {
	if c.unreadable.Load() {
		return nil, 0, store.ErrDamaged
	}
	return c.Journal.Scan(s)
}

// scenario runs a test on a simulated clock.
func scenario(t *testing.T, test func(*testing.T, *card)) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		j, err := store.OpenJournal(dir)
		require.NoError(t, err)
		defer j.Close()
		test(t, &card{Journal: j, dir: dir, names: names{"p1": "Ada Lovelace"}})
	})
}

func (c *card) open(t require.TestingT) *Log {
	l, err := newLog(c, c.names, "hall", slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	return l
}

func (c *card) run(t *testing.T) (l *Log, stop func()) {
	l = c.open(t)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- l.Run(ctx) }()
	synctest.Wait()
	return l, func() { cancel(); require.NoError(t, <-done) }
}

func match(track int) event.Event {
	e := event.New(event.Match, "hall", time.Now())
	e.Sighting, e.Person = &event.Sighting{Track: int64(track)}, &event.Person{ID: "p1", Name: "Ada Lovelace"}
	return e
}

// take returns up to n items that r has ready.
func take(t require.TestingT, r *Reader, n int) (items []Item) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	for range n {
		it, err := r.Next(ctx)
		if err != nil {
			require.True(t, errors.Is(err, io.EOF) || errors.Is(err, context.Canceled), err)
			break
		}
		items = append(items, it)
	}
	return items
}

// deliver does what a publisher would, and returns the tracks and the faults.
func deliver(t require.TestingT, l *Log) (tracks []int64, faults []event.Fault) {
	backlog, live := l.Undelivered()
	for _, it := range slices.Concat(take(t, backlog, math.MaxInt), take(t, live, math.MaxInt)) {
		l.Delivered(it)
		if it.Fault != nil {
			faults = append(faults, *it.Fault)
		} else {
			tracks = append(tracks, it.Track)
		}
	}
	return tracks, faults
}

var gap = event.Fault{Fault: FaultGap, Active: true}

func TestFreshEventsOvertakeTheBacklogAndARestartRepeatsNone(t *testing.T) {
	scenario(t, func(t *testing.T, c *card) {
		l, stop := c.run(t)
		l.Append(match(1))
		l.Append(match(2))
		time.Sleep(event.Lifetime)
		l.Append(match(3))
		l.Append(match(4))
		backlog, live := l.Undelivered()
		fresh, late := take(t, live, 1)[0], take(t, backlog, 1)[0]
		require.EqualValues(t, 3, fresh.Track)
		require.Equal(t, event.Lifetime, fresh.TimeLeft())
		require.EqualValues(t, 1, late.Track)
		require.Zero(t, late.TimeLeft())
		l.Delivered(fresh)
		l.Delivered(late)
		stop()

		l, stop = c.run(t)
		defer stop()
		backlog, _ = l.Undelivered()
		for _, it := range take(t, backlog, 9) {
			require.Zero(t, it.TimeLeft(), "the clock of an earlier run is in doubt")
			require.Equal(t, "Ada Lovelace", it.Person.Name)
		}
		tracks, faults := deliver(t, l)
		require.Equal(t, []int64{2, 4}, tracks)
		require.Empty(t, faults)
	})
}

func TestAReplacedJournalBeginsWithOneGap(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "journal.db"), []byte("noise"), 0o600))
	open := func(use func(*Log)) {
		j, err := store.OpenJournal(dir)
		require.NoError(t, err)
		defer j.Close()
		use((&card{Journal: j}).open(t))
	}
	open(func(*Log) {}) // a command finds the damage, and writes nothing
	for _, want := range [][]event.Fault{{gap}, nil} {
		open(func(l *Log) {
			_, faults := deliver(t, l)
			require.Equal(t, want, faults)
			require.NoError(t, l.Flush())
		})
	}
}

func TestAnyOrderOfAnswersAndRestartsDeliversEachEventOnce(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		j, err := store.OpenJournal(t.TempDir())
		require.NoError(rt, err)
		defer j.Close()
		c := &card{Journal: j}
		l := c.open(rt)
		var want, got []int64
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, 7), 5, 40).Draw(rt, "steps") {
			switch step {
			case 0:
				require.NoError(rt, l.Flush())
				if rapid.Bool().Draw(rt, "restart") {
					l = c.open(rt)
				}
			case 1, 2:
				backlog, live := l.Undelivered()
				for _, it := range slices.Concat(take(rt, live, 3), take(rt, backlog, 2)) {
					if rapid.Bool().Draw(rt, "answered") {
						l.Delivered(it)
						got = append(got, it.Track)
					}
				}
			default:
				e := match(len(want))
				if step%2 == 0 {
					e.Expires = e.Time
				}
				l.Append(e)
				want = append(want, e.Track)
			}
		}
		rest, faults := deliver(rt, l)
		require.ElementsMatch(rt, want, append(got, rest...))
		require.Empty(rt, faults)
		require.LessOrEqual(rt, len(l.state.Settled), 1)
	})
}

func TestTimeLeftErrsTowardsLate(t *testing.T) {
	const s = time.Second
	require.Equal(t, s, timeLeft(s, s))
	require.Zero(t, timeLeft(-s, -s))
	require.Zero(t, timeLeft(s, -time.Hour), "the clock was set forward, or the board slept")
	require.Zero(t, timeLeft(s, time.Hour), "the clock was set back")
	require.Zero(t, timeLeft(-time.Minute, s), "the clock was set back into the event's lifetime")
}

func TestRemovalReachesTheJournal(t *testing.T) {
	scenario(t, func(t *testing.T, c *card) {
		l, stop := c.run(t)
		defer stop()
		e := match(1)
		e.Type, e.Sighting = event.Granted, nil // as by a card
		l.Append(e)
		require.Equal(t, "Ada Lovelace", e.Person.Name, "the caller's event is left alone")
		time.Sleep(event.Lifetime)
		file, err := os.ReadFile(filepath.Join(c.dir, "journal.db"))
		require.NoError(t, err)
		require.Contains(t, string(file), e.ID)
		require.NotContains(t, string(file), "Lovelace")

		delete(c.names, "p1")
		recent, _, err := l.Find(Filter{}, 0, 5)
		require.NoError(t, err)
		require.Equal(t, &event.Person{ID: "p1"}, recent[0].Person)
		backlog, _ := l.Undelivered()
		require.Equal(t, &event.Person{ID: "p1"}, take(t, backlog, 1)[0].Person)
	})
}

func TestIdlingAndReadingWriteNothing(t *testing.T) {
	scenario(t, func(t *testing.T, c *card) {
		l, stop := c.run(t)
		l.Append(match(1))
		deliver(t, l)
		time.Sleep(time.Minute)
		writes := c.writes.Load()
		deliver(t, l) // a reconnection
		time.Sleep(24 * time.Hour)
		recent, _, err := c.open(t).Find(Filter{}, 0, 10)
		require.NoError(t, err)
		require.Len(t, recent, 1)
		require.Equal(t, writes, c.writes.Load())
		stop()
	})
}

func TestAnUncleanStopIsAGap(t *testing.T) {
	scenario(t, func(t *testing.T, c *card) {
		killed, stopKilled := c.run(t)
		defer stopKilled()
		killed.Append(match(1))
		synctest.Wait()

		l, stop := c.run(t)
		tracks, faults := deliver(t, l)
		require.Equal(t, []int64{1}, tracks)
		require.Equal(t, []event.Fault{gap}, faults)
		stop()
		l.Append(match(2)) // a straggler

		l, stop = c.run(t)
		defer stop()
		tracks, faults = deliver(t, l)
		require.Equal(t, []int64{2}, tracks)
		require.Empty(t, faults)
	})
}

func TestAStuckDiskHoldsNobodyUp(t *testing.T) {
	scenario(t, func(t *testing.T, c *card) {
		c.stuck = make(chan struct{})
		l, stop := c.run(t)
		l.Append(match(1))
		tracks, _ := deliver(t, l)
		require.Equal(t, []int64{1}, tracks)
		recent, _, err := l.Find(Filter{}, 0, 1)
		require.NoError(t, err)
		require.Len(t, recent, 1)
		close(c.stuck)
		stop()
	})
}

func TestAFullDiskIsAFaultAndLosesNothing(t *testing.T) {
	scenario(t, func(t *testing.T, c *card) {
		l, stop := c.run(t)
		c.full.Store(true)
		l.Append(match(1))
		time.Sleep(time.Hour)
		tracks, faults := deliver(t, l)
		require.Equal(t, []int64{1}, tracks)
		require.Equal(t, []event.Fault{{Fault: FaultJournal, Active: true}}, faults)

		c.full.Store(false)
		time.Sleep(time.Minute)
		_, faults = deliver(t, l)
		require.Equal(t, []event.Fault{{Fault: FaultJournal}}, faults)
		stop()
		recent, _, err := c.open(t).Find(Filter{}, 0, 10)
		require.NoError(t, err)
		require.Len(t, recent, 3)
	})
}

func TestARunThatCouldWriteNothingLeavesAGap(t *testing.T) {
	scenario(t, func(t *testing.T, c *card) {
		c.full.Store(true)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		l := c.open(t)
		l.Begin()
		l.Append(match(1))
		require.ErrorIs(t, l.Run(ctx), syscall.ENOSPC)

		c.full.Store(false)
		l, stop := c.run(t)
		defer stop()
		_, faults := deliver(t, l)
		require.Equal(t, []event.Fault{gap}, faults)
	})
}

func TestAChangeThatACommandCouldNotJournalLeavesAGap(t *testing.T) {
	scenario(t, func(t *testing.T, c *card) {
		c.full.Store(true)
		c.open(t).Lost("a change")
		c.full.Store(false)
		l, stop := c.run(t)
		defer stop()
		_, faults := deliver(t, l)
		require.Equal(t, []event.Fault{gap}, faults)
	})
}

func TestOrderIsBySequenceWhateverTheClockSays(t *testing.T) {
	scenario(t, func(t *testing.T, c *card) {
		for _, year := range []int{2027, 1970} {
			l, stop := c.run(t)
			l.Append(event.New(event.Door, "hall", time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)))
			stop()
		}
		events := each(t, c.open(t), Selection{Last: All})
		require.Equal(t, []int{2027, 1970}, []int{events[0].Time.Year(), events[1].Time.Year()})
		require.Equal(t, []uint64{1, 2}, []uint64{events[0].Seq, events[1].Seq})
		require.NotEqual(t, events[0].Boot, events[1].Boot)
	})
}

func TestOverflowIsAGap(t *testing.T) {
	scenario(t, func(t *testing.T, c *card) {
		l, stop := c.run(t)
		defer stop()
		c.full.Store(true)
		for i := range memoryLimit + 10 {
			l.Append(match(i))
		}
		time.Sleep(time.Minute)
		require.LessOrEqual(t, len(l.memory), memoryLimit)
		tracks, faults := deliver(t, l)
		require.EqualValues(t, memoryLimit+9, tracks[len(tracks)-1])
		require.Contains(t, faults, gap)
		require.Equal(t, spans{{0, l.last}}, l.state.Settled)
		c.full.Store(false)
	})
}

func TestPruningIsAGapOnlyIfUndelivered(t *testing.T) {
	for _, connected := range []bool{true, false} {
		scenario(t, func(t *testing.T, c *card) {
			c.Limit = 200
			l, stop := c.run(t)
			defer stop()
			for i := range 203 {
				l.Append(match(i))
				if connected {
					deliver(t, l)
				}
			}
			time.Sleep(time.Hour)
			_, faults := deliver(t, l)
			if connected {
				require.Empty(t, faults)
			} else {
				require.Equal(t, []event.Fault{gap}, faults)
			}
		})
	}
}

func TestWhatCannotBeReadOrEncodedIsOneGap(t *testing.T) {
	scenario(t, func(t *testing.T, c *card) {
		l, stop := c.run(t)
		l.Append(match(1))
		stop()
		c.unreadable.Store(true)
		l, stop = c.run(t)
		defer stop()
		l.Append(match(2))
		tracks, faults := deliver(t, l)
		require.Equal(t, []int64{2}, tracks)
		require.Equal(t, []event.Fault{gap}, faults)

		e := match(3)
		e.Score = float32(math.NaN())
		l.Append(e)
		tracks, faults = deliver(t, l)
		require.Empty(t, tracks)
		require.Equal(t, []event.Fault{gap}, faults)
	})
}

func TestASlowFollowerSlowsNobodyAndMissesNothing(t *testing.T) {
	scenario(t, func(t *testing.T, c *card) {
		l, stop := c.run(t)
		defer stop()
		l.Append(match(-1))
		enough := errors.New("enough")
		var followers sync.WaitGroup
		var tracks [2][]int64
		var results [2]error
		for i, delay := range []time.Duration{0, time.Minute} {
			followers.Go(func() {
				results[i] = l.Each(t.Context(), Selection{Follow: true}, func(e event.Event) error {
					time.Sleep(delay)
					if tracks[i] = append(tracks[i], e.Track); e.Track == 9 {
						return enough
					}
					return nil
				})
			})
		}
		for i := range 10 {
			time.Sleep(time.Second)
			l.Append(match(i))
			synctest.Wait()
			require.Len(t, tracks[0], i+1)
		}
		followers.Wait()
		require.Equal(t, tracks[0], tracks[1])
		require.Equal(t, [2]error{enough, enough}, results)
	})
}

func TestAJournalDamagedWhileRunningGoesOnAfterAGap(t *testing.T) {
	scenario(t, func(t *testing.T, c *card) {
		l := c.open(t)
		l.Append(event.New(event.Granted, "hall", time.Now()))
		require.NoError(t, l.Flush())
		require.NoError(t, os.Truncate(filepath.Join(c.dir, "journal.db"), 0))
		l.Append(event.New(event.Denied, "hall", time.Now()))
		require.NoError(t, l.Flush())
		kept, _, err := c.Scan(store.Scan{Limit: 10})
		require.NoError(t, err)
		require.Len(t, kept, 2)
		require.Contains(t, string(kept[0].Data), `"denied"`)
		require.Contains(t, string(kept[1].Data), "the journal was damaged")
	})
}

func TestAJournalThatAChangeFindsLostIsAGapAtOnce(t *testing.T) {
	scenario(t, func(t *testing.T, c *card) {
		ctx, stop := context.WithCancel(t.Context())
		go c.open(t).Run(ctx) //nolint:errcheck // only what it writes is of interest
		defer synctest.Wait()
		defer stop()
		synctest.Wait()
		require.NoError(t, os.Remove(filepath.Join(c.dir, "journal.db")))
		require.NoError(t, c.Expire(0))
		synctest.Wait()
		kept, _, err := c.Scan(store.Scan{Limit: 10})
		require.NoError(t, err)
		require.Len(t, kept, 1)
		require.Contains(t, string(kept[0].Data), "the journal was deleted")
	})
}
