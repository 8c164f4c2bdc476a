package store

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"path"

	bolt "go.etcd.io/bbolt"

	"lintel/store/keyring"
)

// Copier takes one file of a data folder: its name there, its size and its content.
type Copier func(name string, size int64, content io.WriterTo) error

// Copy hands over, as of one moment, all that an empty folder needs to hold
// these people, the master key included. Changes go on meanwhile.
func (p *People) Copy(take Copier) error {
	// Damage is mended first, as take cannot be asked to begin again.
	p.Scrub(context.Background())
	db := p.db.Load()
	if db == nil || db.inMemory {
		return cmp.Or(p.Check(), errReplaced)
	}
	err := p.pinned(db, func() {}, func(tx *bolt.Tx) error {
		// The keys are read later than the records, so none is missing.
		slots := p.keys.Content()
		defer clear(slots)
		if err := take.bytes(path.Join(keysFolder, keyring.MasterFile), p.keys.Master()); err != nil {
			return err
		}
		if err := take.bytes(path.Join(keysFolder, keyring.SlotsFile), slots); err != nil {
			return err
		}
		return take(peopleFile, tx.Size(), tx)
	})
	if err == nil && p.db.Load() != db {
		return errReplaced
	}
	return err
}

// Copy hands over the journal and its mark, as of one moment. Events go on meanwhile.
func (j *Journal) Copy(take Copier) error {
	unlock := hold(&j.mu)
	defer unlock()
	return j.db.Load().view(func(tx *bolt.Tx) error {
		stored, err := j.mark.encode(newSigner(j.key))
		if unlock(); err != nil {
			return err
		}
		if err := take.bytes(path.Join(keysFolder, markFile), stored); err != nil {
			return err
		}
		return take(journalFile, tx.Size(), tx)
	})
}

func (take Copier) bytes(name string, content []byte) error {
	return take(name, int64(len(content)), bytes.NewReader(content))
}
