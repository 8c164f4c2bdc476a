package store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func openJournal(t testing.TB, dir string) *Journal {
	j, err := OpenJournal(dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = j.Close() })
	return j
}

func records(first, last uint64) (all []Record) {
	for seq := first; seq <= last; seq++ {
		all = append(all, Record{seq, fmt.Appendf(nil, "record %d.%290s", seq, "")})
	}
	return all
}

func TestJournalKeepsOrderAndState(t *testing.T) {
	dir := t.TempDir()
	j := openJournal(t, dir)
	_, err := j.Write(records(1, 300), []byte("state"))
	require.NoError(t, err)
	_, err = OpenJournal(dir)
	require.ErrorIs(t, err, ErrLocked)
	require.NoError(t, j.Close())

	j = openJournal(t, dir)
	last, state, err := j.State()
	require.NoError(t, err)
	require.EqualValues(t, 300, last)
	require.Equal(t, "state", string(state))
	got, err := j.After(250, 10)
	require.NoError(t, err)
	require.Equal(t, records(251, 260), got)
	got, err = j.Before(0, 3)
	slices.Reverse(got)
	require.NoError(t, err)
	require.Equal(t, records(298, 300), got)
}

func TestJournalStaysBounded(t *testing.T) {
	dir := t.TempDir()
	j := openJournal(t, dir)
	j.Limit = 500
	var gone uint64
	for last := uint64(100); last <= 10_000; last += 100 {
		pruned, err := j.Write(records(last-99, last), nil)
		require.NoError(t, err)
		gone = max(gone, pruned)
		got, err := j.After(0, 1000)
		require.NoError(t, err)
		require.Equal(t, records(gone+1, last), got)
		require.InDelta(t, min(last, 495), len(got), 5)
	}
	info, err := os.Stat(filepath.Join(dir, journalFile))
	require.NoError(t, err)
	require.LessOrEqual(t, info.Size(), int64(1<<20))
}

func TestAnAlteredRecordHidesNoOther(t *testing.T) {
	dir := t.TempDir()
	j := openJournal(t, dir)
	_, err := j.Write(records(1, 3), nil)
	require.NoError(t, err)
	require.NoError(t, j.Close())
	put(t, dir, journalFile, bytes.ReplaceAll(files(t, dir)[journalFile], []byte("record 2"), []byte("record 7")))

	got, err := openJournal(t, dir).After(0, 10)
	require.ErrorIs(t, err, ErrDamaged)
	require.Equal(t, append(records(1, 1), records(3, 3)...), got)
}

func TestNoDamageOutlastsARestart(t *testing.T) {
	dir := t.TempDir()
	j := openJournal(t, dir)
	_, err := j.Write(records(1, 60), []byte("settled"))
	require.NoError(t, err)
	require.NoError(t, j.Close())
	whole, page := files(t, dir)[journalFile], os.Getpagesize()

	unusable := [][]byte{{}, []byte("noise"), whole[:3*page], bytes.ReplaceAll(whole, []byte("settled"), []byte("nettled"))}
	damaged := slices.Clone(unusable)
	for at := 0; at < len(whole); at += page {
		for _, fill := range []byte{0, 0xff} {
			damaged = append(damaged, slices.Concat(whole[:at], bytes.Repeat([]byte{fill}, page), whole[at+page:]))
		}
	}
	foundLate := 0
	for i, content := range damaged {
		dir := t.TempDir()
		put(t, dir, journalFile, content)
		use := func() (replaced bool, err error) {
			j := openJournal(t, dir)
			j.Limit = 2 // so that a write goes through every page
			_, err = j.Write(records(61, 61), []byte("state"))
			require.NoError(t, j.Close())
			return j.IsReplacement(), err
		}
		replaced, err := use()
		if err != nil {
			require.ErrorContains(t, err, "restart Lintel", i)
			foundLate++
			replaced, err = use()
			require.NoError(t, err, i)
			require.True(t, replaced, i)
		}
		require.True(t, replaced || i >= len(unusable), i)
		if replaced {
			require.True(t, bytes.Equal(content, files(t, dir)[DamagedJournalFile]), i)
			require.False(t, openJournal(t, dir).IsReplacement(), i)
		}
	}
	require.Positive(t, foundLate)
}

// BenchmarkJournalWrite adds one record of a match's size to a full journal.
func BenchmarkJournalWrite(b *testing.B) {
	j := openJournal(b, b.TempDir())
	seq := j.Limit
	_, err := j.Write(records(1, seq), nil)
	require.NoError(b, err)
	before := j.db.bolt.Stats().TxStats
	for b.Loop() {
		seq++
		_, err := j.Write(records(seq, seq), nil)
		require.NoError(b, err)
	}
	after := j.db.bolt.Stats().TxStats
	const metaPages = 1
	b.ReportMetric(float64(after.GetPageAlloc()-before.GetPageAlloc())/float64(b.N)+float64(metaPages*os.Getpagesize()), "written-B/op")
	info, err := os.Stat(j.db.path)
	require.NoError(b, err)
	b.ReportMetric(float64(info.Size())/1e6, "file-MB")
}
