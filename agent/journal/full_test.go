package journal

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/agent/event"
	"lintel/store"
)

// inOwnMounts runs the test again where it may mount, and reports whether this is that run.
func inOwnMounts(t *testing.T) bool {
	const inside = "LINTEL_TEST_OWN_MOUNTS"
	if os.Getenv(inside) != "" {
		return true
	}
	child := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), inside+"=1")
	output, err := child.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return false
}

// On a real file system that fills and empties, whatever the starts, stops and
// kills: each unlock is in the journal, or the next record there is a gap.
func TestOnAFullDiskEveryUnlockIsJournalledOrInAGap(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	const size = 2 << 20
	disk, lost := t.TempDir(), 0
	require.NoError(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=2m"))
	defer func() { require.NoError(t, syscall.Unmount(disk, syscall.MNT_DETACH)) }()
	dir, filler := filepath.Join(disk, "data"), filepath.Join(disk, "filler")
	ended, cancel := context.WithCancel(t.Context())
	cancel()

	rapid.Check(t, func(t *rapid.T) {
		require.NoError(t, os.RemoveAll(filler))
		require.NoError(t, os.RemoveAll(dir))
		var j *store.Journal
		var l *Log
		start := func() {
			var err error
			j, err = store.OpenJournal(dir)
			require.NoError(t, err)
			l, err = New(j, names{}, "hall", slog.New(slog.DiscardHandler))
			require.NoError(t, err)
			l.Begin()
		}
		start()
		defer func() { _ = j.Close() }()

		var unlocks []event.Event
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, 6), 5, 30).Draw(t, "steps") {
			switch step {
			case 0:
				require.ErrorIs(t, os.WriteFile(filler, make([]byte, size), 0o600), syscall.ENOSPC)
			case 1:
				require.NoError(t, os.RemoveAll(filler))
			case 2, 3:
				if stopsCleanly := step == 2; stopsCleanly {
					_ = l.Run(ended)
				}
				require.NoError(t, j.Close())
				start()
			case 4:
				_ = l.Flush()
			default:
				for range rapid.IntRange(1, 60).Draw(t, "unlocks") {
					e := event.New(event.Door, "hall", dawn)
					l.Append(e)
					unlocks = append(unlocks, e)
				}
			}
		}
		require.NoError(t, os.RemoveAll(filler))
		require.NoError(t, l.Run(ended))

		gapIsOpen := false
		for _, e := range each(t, l, Selection{Last: All}) {
			if e.Type == event.Health {
				gapIsOpen = gapIsOpen || e.Fault.Fault == FaultGap
				continue
			}
			for ; unlocks[0].ID != e.ID; unlocks = unlocks[1:] {
				require.True(t, gapIsOpen, "an unlock before event %d is lost without a trace", e.Seq)
				lost++
			}
			unlocks, gapIsOpen = unlocks[1:], false
		}
		require.True(t, len(unlocks) == 0 || gapIsOpen, "the last unlocks are lost without a trace")
		verdict, err := l.Verify(context.Background(), "")
		require.NoError(t, err)
		require.Empty(t, verdict.Findings)
	})
	require.Positive(t, lost)

	// A damaged journal is set aside though there is no room for a new one.
	require.NoError(t, os.WriteFile(filepath.Join(dir, "journal.db"), []byte("noise"), 0o600))
	require.ErrorIs(t, os.WriteFile(filler, make([]byte, size), 0o600), syscall.ENOSPC)
	j, err := store.OpenJournal(dir)
	require.NoError(t, err)
	defer j.Close()
	l := (&card{Journal: j}).open(t)
	l.Append(match(1))
	require.ErrorIs(t, l.Flush(), syscall.ENOSPC)
	require.NoError(t, os.Remove(filler))
	require.NoError(t, l.Flush())
	require.Len(t, each(t, (&card{Journal: j}).open(t), Selection{Last: All}), 4, "the gap, the match, the fault and its end")
}
