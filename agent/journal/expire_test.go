package journal

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/store"
)

func TestEventsExpireFromTheOldestAndTheChainStillVerifies(t *testing.T) {
	disk, err := store.OpenJournal(t.TempDir())
	require.NoError(t, err)
	defer disk.Close()
	l, err := New(disk, nil, "hall", slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	x, now := Expiry{l, disk}, time.Now().Truncate(time.Second)
	require.Equal(t, now, x.OldestEvent(now))
	add := func(kind event.Type, daysAgo, n int) {
		for range n {
			l.Append(event.New(kind, "hall", now.AddDate(0, 0, -daysAgo)))
		}
	}
	add(event.Unknown, 60, 2)
	add(event.Door, -9000, 1) // a clock that was ahead holds nothing up
	add(event.Door, 50, 5000)
	add(event.Door, 10, 1)
	add(event.Door, 9000, 1) // and one that was behind takes nothing with it
	add(event.Door, 0, 1)
	require.NoError(t, l.Flush())

	require.NoError(t, x.ExpireEvents(now.AddDate(0, 0, -30), now))
	require.True(t, now.AddDate(0, 0, -10).Equal(x.OldestEvent(now)))
	left, _, err := l.Find(Filter{}, 0, 10)
	require.NoError(t, err)
	require.Len(t, left, 5, "the three last, a chain's tip, and the gap")
	require.Contains(t, left[0].Reason, "before they could be delivered")
	verdict, err := l.Verify(t.Context(), "")
	require.NoError(t, err)
	require.Empty(t, verdict.Findings)
}
