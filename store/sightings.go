package store

import (
	"bytes"
	"errors"

	bolt "go.etcd.io/bbolt"
)

const (
	sightingsBucket = "sightings"
	// Strangers owns the pictures of people who are not enrolled.
	Strangers = "lintel strangers"
)

// Sightings holds a picture for each of some events, beside the journal. Each
// is encrypted under its owner's key, and so is erased with them.
type Sightings struct {
	journal *Journal
	people  *People
}

// NewSightings returns the pictures that j holds.
func NewSightings(j *Journal, p *People) *Sightings { return &Sightings{j, p} }

// Put keeps an event's picture, or fails with ErrNotFound if its owner has been
// removed. Events' ids must sort by time. Past limit the oldest picture goes.
func (s *Sightings) Put(event, owner string, picture []byte, limit uint64) error {
	aead, err := s.people.keys.Cipher(owner)
	if err != nil {
		return err
	}
	return s.journal.db.Load().updateBucket(sightingsBucket, func(b *bolt.Bucket) error {
		// The bucket's sequence counts its pictures.
		count := b.Sequence() + 1
		if oldest, _ := b.Cursor().First(); count > limit && oldest != nil {
			if err := b.Delete(oldest); err != nil {
				return err
			}
			count--
		}
		return errors.Join(b.Put([]byte(event), aead.Seal([]byte(owner), nil, picture, []byte(event))), b.SetSequence(count))
	})
}

// Get returns an event's picture, or ErrNotFound.
func (s *Sightings) Get(event string) (picture []byte, err error) {
	err = s.journal.db.Load().viewBucket(sightingsBucket, func(b *bolt.Bucket) error {
		if value := b.Get([]byte(event)); len(value) > idSize {
			// What cannot be decrypted has been erased.
			picture, _ = s.people.unseal(string(value[:idSize]), []byte(event), value[idSize:], nil)
		}
		return nil
	})
	if err == nil && picture == nil {
		err = notFound(event)
	}
	return picture, err
}

// Ends are the first and the last event that has a picture. They are empty if none has, or none can be read.
func (s *Sightings) Ends() (first, last string) {
	_ = s.journal.db.Load().viewBucket(sightingsBucket, func(b *bolt.Bucket) error {
		oldest, _ := b.Cursor().First()
		newest, _ := b.Cursor().Last()
		first, last = string(oldest), string(newest)
		return nil
	})
	return first, last
}

// DeleteBefore deletes the pictures of the events whose ids sort before event.
// If there are none it writes nothing.
func (s *Sightings) DeleteBefore(event string) error {
	isOld := func(key, _ []byte) bool { return key != nil && bytes.Compare(key, []byte(event)) < 0 }
	var due bool
	err := s.journal.db.Load().viewBucket(sightingsBucket, func(b *bolt.Bucket) error {
		due = isOld(b.Cursor().First())
		return nil
	})
	if !due {
		return err
	}
	return s.journal.db.Load().updateBucket(sightingsBucket, func(b *bolt.Bucket) error {
		for cursor := b.Cursor(); isOld(cursor.Seek(nil)); {
			if err := errors.Join(cursor.Delete(), b.SetSequence(b.Sequence()-1)); err != nil {
				return err
			}
		}
		return nil
	})
}

// AllowStrangers makes a key for Strangers, or destroys it, and with it all
// their pictures. It writes only if that is a change.
func (s *Sightings) AllowStrangers(allow bool) (err error) {
	s.people.writing.Lock()
	defer s.people.writing.Unlock()
	if !allow {
		_, err = s.people.keys.Destroy(Strangers)
	} else if _, missing := s.people.keys.Cipher(Strangers); missing != nil {
		err = s.people.keys.Add(Strangers)
	}
	return err
}
