package store

import (
	"bytes"
	"cmp"
	"errors"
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
		all = append(all, Record{Seq: seq, Data: fmt.Appendf(nil, "record %d.%440s", seq, "")})
	}
	return all
}

// scan reads to the end.
func scan(j *Journal, s Scan) (all []Record, damage error) {
	for s.Limit = 100; ; {
		some, next, err := j.Scan(s)
		if all, damage, s.From = append(all, some...), cmp.Or(damage, err), next; next == 0 {
			return all, damage
		}
	}
}

func replaced(t *testing.T, j *Journal) bool {
	saved, err := j.Saved()
	require.NoError(t, err)
	return len(saved.Breaks) > 0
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
	saved, err := j.Saved()
	require.NoError(t, err)
	require.Equal(t, Saved{Last: 300, State: []byte("state")}, saved)
	got, err := scan(j, Scan{From: 50})
	require.NoError(t, err)
	require.Equal(t, records(51, 300), got)
	got, err = scan(j, Scan{Back: true})
	slices.Reverse(got)
	require.NoError(t, err)
	require.Equal(t, records(1, 300), got)
}

func TestAFloodOfMinorRecordsLeavesFourFifthsToTheOthers(t *testing.T) {
	j := openJournal(t, t.TempDir())
	j.Limit = 500
	all := records(1, 3000)
	for i := range all {
		all[i].Minor = i >= 450
	}
	for batch := range slices.Chunk(all, 50) {
		_, err := j.Write(batch, nil)
		require.NoError(t, err)
	}
	got, err := scan(j, Scan{})
	require.NoError(t, err)
	require.Equal(t, slices.Concat(all[50:450], all[2900:]), got)
}

func TestJournalStaysBounded(t *testing.T) {
	dir := t.TempDir()
	j := openJournal(t, dir)
	j.Limit = 500
	var gone uint64
	for last := uint64(100); last <= 10_000; last += 100 {
		pruned, err := j.Write(records(last-99, last), nil)
		require.NoError(t, err)
		gone = max(gone, pruned.Floor)
		got, err := scan(j, Scan{})
		require.NoError(t, err)
		require.Equal(t, records(gone+1, last), got)
		require.Len(t, got, int(min(last, 500)))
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

	got, err := scan(openJournal(t, dir), Scan{})
	require.ErrorIs(t, err, ErrDamaged)
	require.Equal(t, append(records(1, 1), records(3, 3)...), got)
}

func TestNoDamageOutlastsARestart(t *testing.T) {
	dir := t.TempDir()
	j := openJournal(t, dir)
	_, err := j.Write(records(1, 60), []byte("settled"))
	require.NoError(t, err)
	require.NoError(t, j.Close())
	whole, page, keys := files(t, dir)[journalFile], os.Getpagesize(), os.DirFS(filepath.Join(dir, keysFolder))

	unusable := [][]byte{{}, []byte("noise"), whole[:3*page], bytes.ReplaceAll(whole, []byte(`"writes":1`), []byte(`"writes":2`))}
	damaged := slices.Clone(unusable)
	for at := 0; at < len(whole); at += page {
		for _, fill := range []byte{0, 0xff} {
			damaged = append(damaged, slices.Concat(whole[:at], bytes.Repeat([]byte{fill}, page), whole[at+page:]))
		}
	}
	for i, content := range damaged {
		dir := t.TempDir()
		put(t, dir, journalFile, content)
		require.NoError(t, os.CopyFS(filepath.Join(dir, keysFolder), keys))
		use := func() (setAside bool, err error) {
			j := openJournal(t, dir)
			j.Limit = 2 // so that a write goes through every page
			setAside = replaced(t, j) && files(t, dir)[DamagedJournalFile] != nil
			_, err = j.Write(records(61, 61), []byte("state"))
			require.NoError(t, j.Close())
			return setAside, err
		}
		setAside, err := use()
		require.NoError(t, err, i)
		require.True(t, setAside || i >= len(unusable), i)
		if setAside {
			require.True(t, bytes.Equal(content, files(t, dir)[DamagedJournalFile]), i)
			require.False(t, replaced(t, openJournal(t, dir)), i)
		}
	}
}

func TestAJournalLostWhileRunningIsBegunAnew(t *testing.T) {
	for message, harm := range map[string]func(dir string, older []byte){
		"damaged": func(dir string, _ []byte) { put(t, dir, journalFile, nil) },
		"deleted": func(dir string, _ []byte) { require.NoError(t, os.Remove(filepath.Join(dir, journalFile))) },
		"older copy": func(dir string, older []byte) {
			require.NoError(t, os.Remove(filepath.Join(dir, journalFile)))
			put(t, dir, journalFile, older)
		},
	} {
		dir := t.TempDir()
		j := openJournal(t, dir)
		_, err := j.Write(nil, nil)
		require.NoError(t, err)
		older := files(t, dir)[journalFile]
		_, err = j.Write(records(1, 5), nil)
		require.NoError(t, err)
		harm(dir, older)

		lost, err := j.Write(records(6, 6), nil)
		require.NoError(t, err, message)
		require.Len(t, lost.Breaks, 1, message)
		require.Contains(t, lost.Breaks[0].Message, message)
		require.Equal(t, [2]uint64{1, 5}, [2]uint64{lost.Breaks[0].From, lost.Breaks[0].To})
		lost, err = j.Write(records(7, 7), nil)
		require.NoError(t, errors.Join(err, j.Close()))
		require.Empty(t, lost.Breaks)

		j = openJournal(t, dir)
		kept, err := scan(j, Scan{})
		require.NoError(t, err)
		require.Equal(t, records(6, 7), kept, message)
		require.False(t, replaced(t, j), "it is told once")
	}
}

func TestAMarkThatCannotBeReadKeepsNoDoorShut(t *testing.T) {
	dir, _ := enrolled(t, "Ada")
	require.NoError(t, os.Mkdir(filepath.Join(dir, keysFolder, markFile), 0o700))
	require.True(t, replaced(t, openJournal(t, dir)))
}

// BenchmarkJournalWrite adds one record of a match's size to a full journal.
func BenchmarkJournalWrite(b *testing.B) {
	j := openJournal(b, b.TempDir())
	seq := j.Limit
	for first := uint64(1); first < seq; first += 10_000 {
		_, err := j.Write(records(first, first+9_999), nil)
		require.NoError(b, err)
	}
	before := j.db.Load().bolt.Stats().TxStats
	for b.Loop() {
		seq++
		_, err := j.Write(records(seq, seq), nil)
		require.NoError(b, err)
	}
	after := j.db.Load().bolt.Stats().TxStats
	const metaPages = 1
	b.ReportMetric(float64(after.GetPageAlloc()-before.GetPageAlloc())/float64(b.N)+float64(metaPages*os.Getpagesize()), "written-B/op")
	info, err := os.Stat(j.db.Load().path)
	require.NoError(b, err)
	b.ReportMetric(float64(info.Size())/1e6, "file-MB")
}
