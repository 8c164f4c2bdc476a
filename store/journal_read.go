package store

import (
	"fmt"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// scanLimit is how many records a scan looks at, so that no transaction is long.
const scanLimit = 16384

var eventChains = [...]chainID{mainChain, minorChain}

// Scan asks for some of the records next to a place.
type Scan struct {
	// From is itself left out. Going back, 0 stands for the end.
	From uint64
	Back bool
	// Limit is the most records that are wanted.
	Limit int
	// Sieve, if set, chooses them by their data, which it must not keep.
	Sieve func(data []byte) bool
	// MayFit, if set, says from a summary whether Sieve could choose any of its records.
	MayFit func(summary []byte) bool
	// Room, if set, takes the records' data for as far as it reaches, so they last until it is used again.
	Room []byte
}

// Passed reports whether seq lies beyond the scan's place.
func (s Scan) Passed(seq uint64) bool {
	if s.Back {
		return seq != 0 && (s.From == 0 || seq < s.From)
	}
	return seq > s.From
}

// Scan returns records in the order asked for, and the place to go on from, which
// is 0 at the end. It may stop before it has any. No altered record is returned:
// with ErrDamaged come those that could be read.
func (j *Journal) Scan(s Scan) (records []Record, next uint64, err error) {
	db := j.db.Load()
	err = db.view(func(tx *bolt.Tx) (damage error) {
		signer, pages := newSigner(j.key), db.sweep(tx)
		rows := mergeRows(tx, s, signer, pages)
		for seen := 0; ; seen++ {
			r := rows.next()
			if r == nil || seen == scanLimit || len(records) == s.Limit {
				if r != nil {
					next = s.From
				}
				return damage
			}
			pages.count(r.stored)
			seq := seqOf(r.key)
			if !s.Passed(seq) { // which also keeps damage from sending a reader in circles
				damage = db.damaged("its records are out of order")
				continue
			}
			s.From = seq
			if s.Sieve != nil && len(r.stored) > recordHeader && !s.Sieve(r.stored[recordHeader:]) {
				continue
			}
			if _, data, ok := signer.openRecord(r.chain, r.key, r.stored); ok {
				s.Room = append(s.Room[:0], data...)
				records = append(records, Record{seq, slices.Clip(s.Room), r.chain == minorChain})
				s.Room = s.Room[len(data):]
			} else {
				damage = db.damaged(fmt.Sprintf("event %d is not as it was written", seq))
			}
		}
	})
	return records, next, err
}

// row is a cursor in one chain.
type row struct {
	chain       chainID
	cursor      *bolt.Cursor
	key, stored []byte
	// reading is one more than the last stretch that had to be read.
	reading uint64
}

// merged goes through both chains of events as one.
type merged struct {
	Scan
	signer
	pages   sweep
	rows    []*row
	current *row
}

func mergeRows(tx *bolt.Tx, s Scan, signer signer, pages sweep) *merged {
	m := &merged{Scan: s, signer: signer, pages: pages}
	for _, id := range eventChains {
		if bucket := id.bucket(tx); bucket != nil {
			r := &row{chain: id, cursor: bucket.Cursor()}
			m.seek(r, s.From)
			m.skip(r)
			m.rows = append(m.rows, r)
		}
	}
	return m
}

// seek moves to the first record beyond seq.
func (m *merged) seek(r *row, seq uint64) {
	if m.Back {
		r.key, r.stored = seekBefore(r.cursor, seq)
	} else {
		r.key, r.stored = r.cursor.Seek(number(seq + 1))
	}
}

// skip moves past the stretches in which nothing fits.
func (m *merged) skip(r *row) {
	for m.MayFit != nil && r.key != nil && r.reading != stretchOf(seqOf(r.key))+1 {
		stretch := stretchOf(seqOf(r.key))
		r.reading = stretch + 1
		m.pages.jump()
		if summary, ok := m.readSummary(r.cursor.Bucket().Tx(), r.chain, stretch); !ok || m.MayFit(summary) {
			return
		}
		edge := Scan{From: (stretch+1)*stretchSize - 1, Back: m.Back}
		if m.Back {
			edge.From = max(1, stretch*stretchSize)
		}
		if m.seek(r, edge.From); !edge.Passed(seqOf(r.key)) {
			return // at the end, or in a damaged file, which must not lead in circles
		}
	}
}

// next returns nil at the end.
func (m *merged) next() *row {
	if r := m.current; r != nil {
		if m.Back {
			r.key, r.stored = r.cursor.Prev()
		} else {
			r.key, r.stored = r.cursor.Next()
		}
		m.skip(r)
	}
	m.current = nil
	for _, r := range m.rows {
		if r.key != nil && (m.current == nil || seqOf(r.key) > seqOf(m.current.key) == m.Back) {
			m.current = r
		}
	}
	return m.current
}
