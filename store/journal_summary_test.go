package store

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"
)

func summarisedJournal(t *testing.T) *Journal {
	j := openJournal(t, t.TempDir())
	t.Cleanup(func() { _ = j.Close() })
	j.Summarise = func([][]byte) []byte { return []byte("summary") }
	return j
}

func mustWrite(t *testing.T, j *Journal, records []Record) {
	_, err := j.Write(records, nil)
	require.NoError(t, err)
}

// unskipped counts the records that a search reads although no summary fits.
func unskipped(j *Journal) int {
	all, _ := scan(j, Scan{Limit: 100, MayFit: func([]byte) bool { return false }})
	return len(all)
}

func TestOnlyAStretchsOwnSummaryHidesIt(t *testing.T) {
	j, other := summarisedJournal(t), summarisedJournal(t)
	other.key = j.key
	require.NoError(t, other.db.Load().update(func(tx *bolt.Tx) error { return new(head).save(tx, newSigner(j.key)) }))
	mustWrite(t, j, records(1, stretchSize))
	mustWrite(t, other, records(2, stretchSize))
	require.Equal(t, 1, unskipped(j))

	key := mainChain.summaryKey(0)
	require.NoError(t, other.db.Load().viewBucket(summariesBucket, func(theirs *bolt.Bucket) error {
		return j.db.Load().updateBucket(summariesBucket, func(b *bolt.Bucket) error { return b.Put(key, bytes.Clone(theirs.Get(key))) })
	}))
	require.Equal(t, stretchSize, unskipped(j))
}

func TestAStretchWithARecordMissingGetsNoSummary(t *testing.T) {
	j := summarisedJournal(t)
	mustWrite(t, j, records(1, stretchSize-1))
	require.NoError(t, j.db.Load().updateBucket(chainNames[mainChain], func(b *bolt.Bucket) error { return b.Delete(number(7)) }))
	mustWrite(t, j, records(stretchSize, stretchSize))
	require.Equal(t, stretchSize-1, unskipped(j))
}

func TestSummariesGoWithTheirRecords(t *testing.T) {
	j := summarisedJournal(t)
	j.Limit = stretchSize
	for n := range uint64(8) {
		mustWrite(t, j, records(n*stretchSize+1, (n+1)*stretchSize))
	}
	require.NoError(t, j.db.Load().viewBucket(summariesBucket, func(b *bolt.Bucket) error {
		require.Equal(t, 2, b.Stats().KeyN)
		return nil
	}))
}
