package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"path/filepath"

	bolt "go.etcd.io/bbolt"

	"lintel/store/durable"
)

const (
	journalFile = "journal.db"
	// DamagedJournalFile is the name of the last journal that was set aside.
	DamagedJournalFile = journalFile + ".damaged"
	// DefaultJournalLimit is how many records a journal keeps.
	DefaultJournalLimit = 100_000
)

var (
	// recordsBucket is keyed by sequence number, and its own sequence is the last.
	recordsBucket = []byte("records")
	stateKey      = []byte("state")
)

// Record is one entry of the journal. Its data is not encrypted, so it must
// hold no name.
type Record struct {
	Seq  uint64
	Data []byte
}

// Journal is a bounded row of records in order of sequence, and a small state
// that is saved along with them. It is safe for concurrent use.
type Journal struct {
	// Limit is how many records are kept. Set it before the first Write.
	Limit       uint64
	db          *database
	replacement bool
}

// OpenJournal opens the journal in the data folder dir, which it creates if need
// be. One that is too damaged to use is set aside for a new one, as lost history
// must not keep a door shut.
func OpenJournal(dir string) (*Journal, error) {
	j := &Journal{Limit: DefaultJournalLimit, db: &database{path: filepath.Join(dir, journalFile), aside: filepath.Join(dir, DamagedJournalFile)}}
	err := j.open()
	if errors.Is(err, ErrDamaged) {
		if err = j.db.setAside(); err == nil {
			err = j.open()
		}
	}
	if err != nil {
		return nil, err
	}
	return j, nil
}

func (j *Journal) open() error {
	err := j.db.start(func(tx *bolt.Tx) error {
		_, err := tx.CreateBucket(recordsBucket)
		return err
	})
	if err != nil {
		return err
	}
	_, state, err := j.State()
	if err != nil {
		return errors.Join(err, j.Close())
	}
	j.replacement = state == nil && durable.Exists(j.db.aside)
	return nil
}

// IsReplacement reports whether the journal was opened in the place of a damaged
// one, and had not been written to since.
func (j *Journal) IsReplacement() bool { return j.replacement }

// Close releases the file.
func (j *Journal) Close() error { return j.db.close() }

// State returns the last sequence number and the last state that were written.
func (j *Journal) State() (last uint64, state []byte, err error) {
	err = j.db.view(func(tx *bolt.Tx) error {
		last = tx.Bucket(recordsBucket).Sequence()
		if stored := tx.Bucket(metaBucket).Get(stateKey); stored != nil {
			if state = checked(number(last), stored); state == nil {
				return j.db.damaged("its state fails its checksum")
			}
		}
		return nil
	})
	return last, state, err
}

// Write saves the state and appends records, whose numbers must rise, all or
// nothing. If that passed the limit, the records up to pruned were deleted.
func (j *Journal) Write(records []Record, state []byte) (pruned uint64, err error) {
	err = j.db.update(func(tx *bolt.Tx) error {
		bucket := tx.Bucket(recordsBucket)
		bucket.FillPercent = 1 // nothing is ever inserted between two records
		for _, r := range records {
			key := number(r.Seq)
			if err := errors.Join(bucket.Put(key, withChecksum(key, r.Data)), bucket.SetSequence(r.Seq)); err != nil {
				return err
			}
		}
		if pruned, err = j.prune(bucket); err != nil {
			return err
		}
		return tx.Bucket(metaBucket).Put(stateKey, withChecksum(number(bucket.Sequence()), state))
	})
	if err != nil {
		return 0, err
	}
	return pruned, nil
}

// prune frees a hundredth of the journal at a time, so that most writes touch
// only its end, and there is room to record the pruning itself.
func (j *Journal) prune(bucket *bolt.Bucket) (upTo uint64, err error) {
	cursor, last := bucket.Cursor(), bucket.Sequence()
	key, _ := cursor.First()
	if key == nil || last-binary.BigEndian.Uint64(key) < j.Limit {
		return 0, nil
	}
	upTo = last - j.Limit + j.Limit/100 + 1
	for ; key != nil && binary.BigEndian.Uint64(key) <= upTo; key, _ = cursor.Seek(key) {
		if err := cursor.Delete(); err != nil {
			return 0, err
		}
	}
	return upTo, nil
}

// After returns the first n records after seq. With ErrDamaged it still
// returns those that could be read.
func (j *Journal) After(seq uint64, n int) ([]Record, error) {
	return j.read(n, func(c *bolt.Cursor) ([]byte, []byte) { return c.Seek(number(seq + 1)) }, (*bolt.Cursor).Next)
}

// Before returns the last n records before seq, the newest first, and treats
// damage as After does. A seq of 0 stands for the end.
func (j *Journal) Before(seq uint64, n int) ([]Record, error) {
	return j.read(n, func(c *bolt.Cursor) ([]byte, []byte) { return seekBefore(c, seq) }, (*bolt.Cursor).Prev)
}

func (j *Journal) read(n int, start, step func(*bolt.Cursor) (key, value []byte)) (records []Record, err error) {
	err = j.db.view(func(tx *bolt.Tx) (damage error) {
		cursor := tx.Bucket(recordsBucket).Cursor()
		for key, value := start(cursor); key != nil && len(records) < n; key, value = step(cursor) {
			if data := checked(key, value); data != nil {
				records = append(records, Record{binary.BigEndian.Uint64(key), data})
			} else {
				damage = j.db.damaged("a record fails its checksum")
			}
		}
		return damage
	})
	return records, err
}

func checksum(key, data []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, data)
}

func withChecksum(key, data []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, checksum(key, data)), data...)
}

// checked returns a copy of the data in value, or nil if it has changed.
func checked(key, value []byte) []byte {
	if len(value) < crc32.Size || binary.BigEndian.Uint32(value) != checksum(key, value[crc32.Size:]) {
		return nil
	}
	return bytes.Clone(value[crc32.Size:])
}
