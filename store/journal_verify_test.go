package store

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"
	"pgregory.net/rapid"
)

// trail is a data folder whose journal is used, crashed and tampered with.
type trail struct {
	require.TestingT
	dir    string
	people *People
	*Journal
}

func newTrail(t require.TestingT, dir string) *trail {
	people, err := OpenPeople(dir)
	require.NoError(t, err)
	_, err = people.Create("Ada")
	require.NoError(t, err)
	require.NoError(t, people.Close())
	return &trail{TestingT: t, dir: dir, people: people}
}

// withTrail checks a property of a journal that has had a life.
func withTrail(t *testing.T, check func(*rapid.T, *trail)) {
	seed := t.TempDir()
	require.NoError(t, openJournal(t, seed).Close())
	people := newTrail(t, seed).people
	rapid.Check(t, func(rt *rapid.T) {
		tr := &trail{TestingT: rt, dir: t.TempDir(), people: people}
		require.NoError(rt, os.CopyFS(tr.dir, os.DirFS(seed)))
		tr.start()
		defer func() { _ = tr.db.Load().close() }()
		tr.live(rt)
		check(rt, tr)
	})
}

func (tr *trail) start() {
	var err error
	tr.Journal, err = OpenJournal(tr.dir)
	require.NoError(tr, err)
	tr.Limit = 30
	tr.db.Load().bolt.NoSync = true
}

func (tr *trail) stop()  { require.NoError(tr, tr.Close()) }
func (tr *trail) crash() { require.NoError(tr, tr.db.Load().close()) }

// write adds n events, a third of them minor, after skipping some numbers as an overflow does.
func (tr *trail) write(skip, n uint64) {
	saved, err := tr.Saved()
	require.NoError(tr, err)
	batch := records(saved.Last+skip+1, saved.Last+skip+n)
	for i := range batch {
		batch[i].Minor = batch[i].Seq%3 == 0
	}
	_, err = tr.Write(batch, nil)
	require.NoError(tr, err)
}

func (tr *trail) addChange() {
	require.NoError(tr, NewLedger[string](tr.Journal, tr.people).Append("a change"))
}

// live does all that may befall an honest journal. It leaves three records in each chain at least.
func (tr *trail) live(t *rapid.T) {
	for _, step := range rapid.SliceOfN(rapid.IntRange(0, 7), 0, 12).Draw(t, "steps") {
		switch step {
		case 0:
			tr.stop()
			tr.start()
		case 1:
			tr.crash()
			tr.start()
		case 2: // the power fails between a write and its mark
			_, err := tr.SetRunning(true)
			require.NoError(t, err)
			before := tr.file(keysFolder, markFile)
			tr.addChange()
			tr.crash()
			tr.put(before, keysFolder, markFile)
			tr.start()
		case 3:
			tr.addChange()
		default:
			tr.write(uint64(step%2), rapid.Uint64Range(0, 25).Draw(t, "events"))
		}
	}
	tr.write(0, 9)
	for range 3 {
		tr.addChange()
	}
}

func (tr *trail) path(names ...string) string { return filepath.Join(tr.dir, filepath.Join(names...)) }

func (tr *trail) file(names ...string) []byte {
	content, err := os.ReadFile(tr.path(names...))
	require.NoError(tr, err)
	return content
}

func (tr *trail) put(content []byte, names ...string) {
	require.NoError(tr, os.WriteFile(tr.path(names...), content, 0o600))
}

func (tr *trail) verify(seal string) Report {
	report, err := tr.Verify(context.Background(), seal, func(Record) {})
	require.NoError(tr, err)
	require.Equal(tr, len(report.Findings) == 0, report.Intact)
	return report
}

// edit changes a chain as somebody without the key can.
func (tr *trail) edit(id chainID, change func(b *bolt.Bucket, keys [][]byte)) {
	require.NoError(tr, tr.db.Load().updateBucket(chainNames[id], func(b *bolt.Bucket) error {
		var keys [][]byte
		err := b.ForEach(func(key, _ []byte) error {
			keys = append(keys, bytes.Clone(key))
			return nil
		})
		change(b, keys)
		return err
	}))
}

func TestAnHonestJournalRaisesNoAlarm(t *testing.T) {
	withTrail(t, func(t *rapid.T, tr *trail) {
		first := tr.verify("")
		require.Empty(t, first.Findings)
		kept, err := scan(tr.Journal, Scan{})
		require.NoError(t, err)
		require.Len(t, kept, int(first.Events))

		id := tr.people.keys.Live()[0]
		people, err := OpenPeople(tr.dir)
		require.NoError(t, err)
		require.NoError(t, people.Remove(id))
		require.NoError(t, people.Close())
		tr.write(0, 3)
		tr.crash()
		tr.start()
		require.Empty(t, tr.verify(first.Seal).Findings)
	})
}

func TestAnyTamperingIsFoundAndPlaced(t *testing.T) {
	withTrail(t, func(t *rapid.T, tr *trail) {
		id := chainID(rapid.IntRange(0, int(chainCount)-1).Draw(t, "chain"))
		var want Problem
		var places []uint64
		tr.edit(id, func(b *bolt.Bucket, keys [][]byte) {
			i := rapid.IntRange(0, len(keys)-1).Draw(t, "record")
			key, stored := keys[i], bytes.Clone(b.Get(keys[i]))
			put := func(key, value []byte) {
				require.NoError(t, b.Put(key, value))
				want, places = Altered, append(places, seqOf(key))
			}
			remove := func(keys [][]byte) {
				for _, key := range keys {
					require.NoError(t, b.Delete(key))
					want, places = Missing, append(places, seqOf(key))
				}
			}
			switch rapid.SampledFrom([]string{"alter", "shorten", "swap", "insert", "remove", "cut the tail", "prune"}).Draw(t, "act") {
			case "alter":
				stored[rapid.IntRange(0, len(stored)-1).Draw(t, "byte")] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
				put(key, stored)
			case "shorten":
				put(key, stored[:rapid.IntRange(0, len(stored)-1).Draw(t, "length")])
			case "swap":
				other := keys[(i+1)%len(keys)]
				put(key, bytes.Clone(b.Get(other)))
				put(other, stored)
			case "insert":
				free := seqOf(key)
				for b.Get(number(free)) != nil {
					free++
				}
				put(number(free), stored)
			case "remove":
				remove(keys[i : i+1])
			case "cut the tail":
				remove(keys[i:])
			case "prune":
				remove(keys[:i+1])
			}
		})
		tr.stop()
		tr.start()
		findings := tr.verify("").Findings
		require.LessOrEqual(t, len(findings), len(places), "the blame spreads")
		for _, seq := range places {
			require.True(t, slices.ContainsFunc(findings, func(f Finding) bool {
				return f.Problem == want && f.Of == id.subject() && f.From <= seq && seq <= f.To
			}), "%d is not among %v", seq, findings)
		}

		if want == Missing {
			tr.write(0, 90)
			for range 7 {
				tr.addChange()
			}
			require.False(t, tr.verify("").Intact, "pruning has covered the tracks")
		}
	})
}

func TestASwappedJournalIsFoundAndStaysFound(t *testing.T) {
	withTrail(t, func(t *rapid.T, tr *trail) {
		older := tr.file(journalFile)
		tr.write(0, 2)
		saved, err := tr.Saved()
		require.NoError(t, err)
		tr.stop()
		for _, act := range rapid.SliceOfNDistinct(rapid.IntRange(0, 3), 1, 3, rapid.ID).Draw(t, "acts") {
			switch act {
			case 0:
				tr.put(older, journalFile)
			case 1:
				require.NoError(t, os.RemoveAll(tr.path(journalFile)))
			case 2:
				tr.put(nil, journalFile)
			case 3:
				require.NoError(t, os.Remove(tr.path(keysFolder, markFile)))
				saved.Last = 0
			}
		}
		for range 2 { // starts that write no event
			tr.start()
			require.False(t, tr.verify("").Intact)
			_, err = tr.SetRunning(true)
			require.NoError(t, err)
			tr.stop()
		}
		tr.start()
		tr.addChange()
		now, err := tr.Saved()
		require.NoError(t, err)
		require.Len(t, now.Breaks, 1, "a change does not count as telling of it")
		require.GreaterOrEqual(t, now.Last, saved.Last, "numbers would be used twice")
		tr.write(0, 40)
		tr.stop()
		tr.start()
		findings := tr.verify("").Findings
		require.Len(t, findings, 1)
		require.Equal(t, Replaced, findings[0].Problem)

		require.NoError(t, tr.Accept(findings))
		tr.crash()
		tr.start()
		require.True(t, tr.verify("").Intact)
	})
}

func startedTrail(t *testing.T) *trail {
	dir := t.TempDir()
	require.NoError(t, openJournal(t, dir).Close())
	tr := newTrail(t, dir)
	tr.start()
	t.Cleanup(func() { _ = tr.Close() })
	tr.write(0, 5)
	return tr
}

func TestOnlyASealFindsAWholeFolderPutBack(t *testing.T) {
	tr := startedTrail(t)
	journal, mark := tr.file(journalFile), tr.file(keysFolder, markFile)
	tr.write(0, 2)
	seal := tr.verify("").Seal
	tr.stop()
	tr.put(journal, journalFile)
	tr.put(mark, keysFolder, markFile)
	tr.start()
	tr.write(1, 5)
	require.True(t, tr.verify("").Intact)
	require.Equal(t, Replaced, tr.verify(seal).Findings[0].Problem)
	_, err := tr.Verify(t.Context(), seal[1:], nil)
	require.ErrorIs(t, err, ErrSeal)
}

func TestARecordFromAnotherCopyIsFound(t *testing.T) {
	tr := startedTrail(t)
	older := tr.file(journalFile)
	_, err := tr.Write([]Record{{Seq: 7, Data: []byte("what might have been")}}, nil)
	require.NoError(t, err)
	var foreign []byte
	tr.edit(mainChain, func(b *bolt.Bucket, _ [][]byte) { foreign = bytes.Clone(b.Get(number(7))) })
	tr.crash()
	tr.put(older, journalFile)
	tr.start()
	tr.write(0, 5)
	require.True(t, tr.verify("").Intact, "what came after the last mark can be cut off at a crash")
	tr.edit(mainChain, func(b *bolt.Bucket, _ [][]byte) { require.NoError(t, b.Put(number(7), foreign)) })
	require.Equal(t, []Finding{finding(Inserted, mainChain, 7, 7, "the record is from another copy of the journal")}, tr.verify("").Findings)
}

func TestASwapUnderARunningDaemonIsFound(t *testing.T) {
	tr := startedTrail(t)
	older := tr.file(journalFile)
	tr.write(0, 2)
	file, err := os.OpenFile(tr.path(journalFile), os.O_WRONLY, 0)
	require.NoError(t, err)
	defer file.Close()
	_, err = file.Write(older)
	require.NoError(t, err)
	require.Equal(t, Unreadable, tr.verify("").Findings[0].Problem)
	require.NoError(t, os.Remove(tr.path(journalFile)))
	require.Equal(t, Replaced, tr.verify("").Findings[0].Problem)
}

func FuzzParseSeal(f *testing.F) {
	f.Add(new(head).seal())
	f.Fuzz(func(t *testing.T, seal string) {
		if tips, err := parseSeal(seal); err == nil {
			h := head{Chains: [chainCount]chain{{Tip: tips[0]}, {Tip: tips[1]}, {Tip: tips[2]}}}
			again, err := parseSeal(h.seal())
			require.NoError(t, err)
			require.True(t, slices.EqualFunc(tips[:], again[:], link.equal))
		}
	})
}
