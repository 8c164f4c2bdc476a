package store

import (
	"slices"

	bolt "go.etcd.io/bbolt"
)

const (
	// summariesBucket is keyed by chain and stretch. A summary only spares a
	// search some reading: without a sound one, it reads the stretch.
	summariesBucket = "summaries"
	// stretchSize is how many numbers a stretch spans.
	stretchSize = 1024
	// fewestSummarised is the number of records below which reading them is as quick.
	fewestSummarised = 32
)

func stretchOf(seq uint64) uint64 { return seq / stretchSize }

func (c chainID) summaryKey(stretch uint64) []byte { return c.place(number(stretch)) }

// summaryPlace ties a summary to the last record of its stretch, and through
// that one's tag to them all. So none from another copy of the journal fits.
func (c chainID) summaryPlace(stretch uint64, lastTag []byte) []byte {
	return slices.Concat([]byte(summariesBucket), c.summaryKey(stretch), lastTag)
}

// endStretch summarises the stretch of a chain's tip, if seq begins another. It
// vouches only for an unbroken row of Lintel's own records.
func (w *change) endStretch(id chainID, seq uint64, summarise func([][]byte) []byte) error {
	c, bucket := &w.Chains[id], id.bucket(w.tx)
	stretch := stretchOf(c.Tip.Seq)
	if stretchOf(seq) == stretch || bucket == nil || summarise == nil {
		return nil
	}
	var records [][]byte
	for at := c.Tip; stretchOf(at.Seq) == stretch && at.Seq > c.Pruned.Seq; {
		stored := bucket.Get(number(at.Seq))
		previous, data, ok := w.openRecord(id, number(at.Seq), stored)
		if !ok || !at.equal(link{at.Seq, stored[:tagSize]}) {
			return nil
		}
		records, at = append(records, data), previous
	}
	if len(records) < fewestSummarised {
		return nil
	}
	summaries, err := w.tx.CreateBucketIfNotExists([]byte(summariesBucket))
	if err != nil {
		return err
	}
	summaries.FillPercent = 1
	cursor, pruned := summaries.Cursor(), id.summaryKey(stretchOf(c.Pruned.Seq))
	for key, _ := cursor.Seek(id.summaryKey(0)); key != nil && slices.Compare(key, pruned) < 0; key, _ = cursor.Seek(key) {
		if err := cursor.Delete(); err != nil {
			return err
		}
	}
	return summaries.Put(id.summaryKey(stretch), w.sign(id.summaryPlace(stretch, c.Tip.Tag), summarise(records)))
}

// readSummary returns false if the stretch has none that is sound.
func (s signer) readSummary(tx *bolt.Tx, id chainID, stretch uint64) ([]byte, bool) {
	summaries := tx.Bucket([]byte(summariesBucket))
	if summaries == nil {
		return nil, false
	}
	_, last := seekBefore(id.bucket(tx).Cursor(), (stretch+1)*stretchSize)
	return s.open(id.summaryPlace(stretch, last[:min(len(last), tagSize)]), summaries.Get(id.summaryKey(stretch)))
}
