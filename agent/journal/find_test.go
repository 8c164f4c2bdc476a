package journal

import (
	"context"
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

func each(t require.TestingT, l *Log, s Selection) (events []event.Event) {
	require.NoError(t, l.Each(context.Background(), s, func(e event.Event) error {
		events = append(events, e)
		return nil
	}))
	return events
}

func ids(events []event.Event) (ids []string) {
	for _, e := range events {
		ids = append(ids, e.ID)
	}
	return ids
}

var (
	// Names that could pass for a type, the device, or a key.
	someNames = []string{"match", "hall", `<a "b">`, "李", `door":"hall"`}
	someTypes = []event.Type{event.Match, event.Unknown, event.Granted, event.Door}
	dawn      = time.Date(2027, 1, 1, 6, 0, 0, 0, time.FixedZone("", 3600))
)

// nth goes back in time now and then, as a clock may.
func nth(i int) event.Event {
	e := event.New(someTypes[i%4], "hall", dawn.Add(time.Duration(i%500)*time.Millisecond*7/5))
	e.Camera, e.Reason = someNames[i%5], someNames[i/5%5]
	if e.Type == event.Match || e.Type == event.Granted {
		e.Person = &event.Person{ID: []string{"p1", "p2"}[i/4%2]}
	}
	if e.Type == event.Granted || e.Type == event.Door {
		e.Door = someNames[i/3%5]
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
	name := rapid.OneOf(rapid.Just(""), rapid.SampledFrom(someNames))
	rapid.Check(t, func(t *rapid.T) {
		f := Filter{
			Person: rapid.SampledFrom([]string{"", "p1", "p"}).Draw(t, "person"), Camera: name.Draw(t, "camera"), Door: name.Draw(t, "door"),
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

		last := rapid.IntRange(All, 400).Draw(t, "last")
		got = ids(each(t, l, Selection{Filter: f, Last: last}))
		if slices.Reverse(got); last != All {
			want = want[:min(last, len(want))]
		}
		require.True(t, slices.Equal(want, got))
	})
}

func TestFollowingJoinsThePastWithoutAHoleOrARepeat(t *testing.T) {
	l := emptyLog(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for i := range 8 {
		l.Append(nth(i))
	}
	var seqs []uint64
	require.NoError(t, l.Each(ctx, Selection{Filter: Filter{Types: []event.Type{event.Door}}, Last: All, Follow: true}, func(e event.Event) error {
		l.Append(nth(0))
		l.Append(nth(3))
		if seqs = append(seqs, e.Seq); len(seqs) == 5 {
			cancel()
		}
		return l.Flush()
	}))
	require.Equal(t, []uint64{4, 8, 10, 12, 14}, seqs)
}
