package store

import bolt "go.etcd.io/bbolt"

// Ledger is the journal's chain of changes, which are encrypted. It is a fifth
// as long as the events, and no flood of those shortens it.
type Ledger[T any] struct {
	sealedBucket[T]
	journal *Journal
}

// NewLedger returns the journal's ledger.
func NewLedger[T any](j *Journal, p *People) Ledger[T] {
	return Ledger[T]{sealedBucket[T]{j.db.Load().path, p.keys.Site, chainNames[changesChain]}, j}
}

// Append adds values, and drops the oldest if there is no room.
func (l Ledger[T]) Append(values ...T) error {
	return l.journal.change(true, func(w *change) error {
		c := &w.Chains[changesChain]
		for _, value := range values {
			sealed, err := l.seal(number(c.Tip.Seq+1), value)
			if err == nil {
				err = w.add(changesChain, c.Tip.Seq+1, sealed)
			}
			if err != nil {
				return err
			}
		}
		_, err := w.prune(changesChain, c.Count-min(c.Count, max(1, l.journal.Limit/5)))
		return err
	})
}

// Before returns up to n values that precede seq, the newest first, and the seq
// to go on from if there are more. A seq of 0 stands for the end. Altered values
// are passed over, for Verify to report.
func (l Ledger[T]) Before(seq uint64, n int) (values []T, next uint64, err error) {
	err = l.journal.db.Load().viewBucket(l.name, func(b *bolt.Bucket) error {
		cursor := b.Cursor()
		for key, stored := seekBefore(cursor, seq); key != nil; key, stored = cursor.Prev() {
			if len(values) == n {
				next = seqOf(key) + 1
				break
			}
			if value, err := l.open(key, stored[min(recordHeader, len(stored)):]); err == nil {
				values = append(values, value)
			}
		}
		return nil
	})
	return values, next, err
}
