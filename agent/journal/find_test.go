package journal

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/agent/event"
	"lintel/store"
)

func emptyLog(tb testing.TB) *Log {
	j, err := store.OpenJournal(tb.TempDir())
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = j.Close() })
	l, err := New(j, names{"p1": "Ada"}, "hall", slog.New(slog.DiscardHandler))
	require.NoError(tb, err)
	return l
}

var (
	someCameras = []string{"match", `<a "b">`, "李"}
	someTypes   = []event.Type{event.Match, event.Unknown}
	dawn        = time.Date(2027, 1, 1, 6, 0, 0, 0, time.FixedZone("", 3600))
)

// nth goes back in time now and then, as a clock may.
func nth(i int) event.Event {
	e := event.New(someTypes[i%2], "hall", dawn.Add(time.Duration(i%500)*time.Millisecond))
	e.Camera, e.Sighting = someCameras[i%3], &event.Sighting{}
	if e.Type == event.Match {
		e.Person = &event.Person{ID: []string{"p1", "p2"}[i/2%2]}
	}
	return e
}

func TestPagesHoldEachEventThatFitsOnce(t *testing.T) {
	l := emptyLog(t)
	var all []event.Event
	for i := range scanBatch + 60 {
		all = append(all, nth(i))
		if l.Append(all[i]); i == scanBatch+30 {
			require.NoError(t, l.Flush())
		}
	}
	require.Equal(t, len(all), l.Waiting())
	moment := rapid.OneOf(rapid.Just(time.Time{}), rapid.Map(rapid.IntRange(0, 1000), func(n int) time.Time {
		return dawn.Add(time.Duration(n) * time.Millisecond / 2)
	}))
	rapid.Check(t, func(t *rapid.T) {
		f := Filter{
			Person: rapid.SampledFrom([]string{"", "p1", "p"}).Draw(t, "person"), Camera: rapid.SampledFrom(append([]string{""}, someCameras...)).Draw(t, "camera"),
			Types: rapid.SliceOfN(rapid.SampledFrom(someTypes), 0, 2).Draw(t, "types"), Since: moment.Draw(t, "since"), Until: moment.Draw(t, "until"),
		}
		var want, got []string
		for _, e := range slices.Backward(all) {
			if f.Allows(e) {
				want = append(want, e.ID)
			}
		}
		size := rapid.IntRange(20, 300).Draw(t, "size")
		for before, more := uint64(0), true; more; more = before != 0 {
			page, next, err := l.Find(f, before, size)
			require.NoError(t, err)
			require.True(t, len(page) == size || next == 0 && len(page) < size)
			for _, e := range page {
				got = append(got, e.ID)
			}
			before = next
		}
		require.Equal(t, want, got)
	})
}

// The worst case: nothing in a full journal fits.
func BenchmarkFind100k(b *testing.B) {
	l := emptyLog(b)
	for i := range store.DefaultJournalLimit {
		if l.Append(nth(i)); i%10_000 == 9_999 {
			require.NoError(b, l.Flush())
		}
	}
	for b.Loop() {
		_, _, err := l.Find(Filter{Person: "p3"}, 0, 50)
		require.NoError(b, err)
	}
}
