package store

import (
	"bytes"
	"errors"

	bolt "go.etcd.io/bbolt"
)

// sequel gives the log's last change, if that is the one after the mark's. A crash
// leaves such a change, but so does an older copy of all the other files. As it may
// have been acknowledged, it counts unless it is torn.
func (l *changeLog) sequel(mark peopleMark, last *tally) (records []record, torn bool) {
	if marked, _ := l.tallyBefore(mark.logEnd); !marked.is(mark.tally) || last == nil || last.Change != marked.Change+1 {
		return nil, false
	}
	whole, _ := l.read(mark.logEnd, l.stamp.Size, func(f frame) error { // with an error it is not whole
		if f.tally == nil {
			records = append(records, record{f.bucket, bytes.Clone(f.key), bytes.Clone(f.value)})
		}
		return nil
	})
	if !whole {
		return nil, true
	}
	return records, false
}

// redo gives people.db the one change that it lacks, which spares a crash the rebuilding.
func (p *People) redo(log *changeLog, held *tally, records []record, want *tally) error {
	// The database must never be ahead of the log, which may not have been synced.
	if err := log.sync(); err != nil {
		return err
	}
	db := &database{path: p.path(), checked: true}
	if err := db.open(); err != nil {
		return err
	}
	return errors.Join(db.update(func(tx *bolt.Tx) error {
		t := &txn{db: db, tx: tx, tally: new(*held)}
		for _, r := range records {
			if err := t.apply(r); err != nil {
				return err
			}
		}
		if t.tally.Sums != want.Sums {
			return errSums
		}
		return tx.Bucket(metaBucket).Put(tallyKey, want.encode())
	}), db.close())
}
