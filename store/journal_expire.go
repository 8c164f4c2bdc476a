package store

// expireBatch is how many records one write deletes, so that none holds up an event for long.
const expireBatch = 4096

// Expire deletes the events up to a number, from the oldest, so that the chains
// still verify. The tip of each stays.
func (j *Journal) Expire(upTo uint64) (err error) {
	for more := true; more && err == nil; {
		more = false
		err = j.change(false, func(w *change) error {
			for _, id := range eventChains {
				deleted, err := w.prune(id, w.countUpTo(id, upTo))
				if err != nil {
					return err
				}
				more = more || len(deleted) == expireBatch
			}
			return nil
		})
	}
	return err
}

func (w *change) countUpTo(id chainID, upTo uint64) (n uint64) {
	bucket, c := id.bucket(w.tx), w.Chains[id]
	if bucket == nil {
		return 0
	}
	cursor := bucket.Cursor()
	for key, _ := cursor.Seek(number(c.Pruned.Seq + 1)); key != nil && seqOf(key) <= upTo && seqOf(key) < c.Tip.Seq && n < expireBatch; key, _ = cursor.Next() {
		n++
	}
	return n
}

// Tips are the numbers of the events that Expire leaves, however old.
func (j *Journal) Tips() ([]uint64, error) {
	h, err := j.head()
	return []uint64{h.Chains[mainChain].Tip.Seq, h.Chains[minorChain].Tip.Seq}, err
}
