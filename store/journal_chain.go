package store

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"hash"
	"slices"

	bolt "go.etcd.io/bbolt"
)

const (
	tagSize  = 16
	linkSize = 8 + tagSize
	// journalID has no slot in the keyring, so no removal touches its key.
	journalID = "lintel audit key"
)

// chainID tells the journal's chains apart. The two of events share one row of
// numbers, and are apart only so that each can be pruned without the other.
type chainID byte

const (
	mainChain chainID = iota
	minorChain
	changesChain
	chainCount
)

var chainNames = [chainCount]string{"events", "minor events", "changes"}

func (c chainID) bucket(tx *bolt.Tx) *bolt.Bucket { return tx.Bucket([]byte(chainNames[c])) }

// journalKey derives the journal's key, and tells whether anyone was ever enrolled.
func journalKey(dir string) (key []byte, used bool, err error) {
	keys, err := openKeyring(dir)
	if err != nil {
		return nil, false, err
	}
	return keys.KeyOf(journalID), keys.Used(), nil
}

// link names a record, and through its tag all that came before it.
type link struct {
	Seq uint64 `json:"n,omitempty"`
	Tag []byte `json:"t,omitempty"`
}

func (l link) encode() []byte {
	encoded := binary.BigEndian.AppendUint64(make([]byte, 0, linkSize), l.Seq)
	return append(encoded, l.Tag...)[:linkSize]
}

func decodeLink(encoded []byte) link {
	return link{binary.BigEndian.Uint64(encoded), encoded[8:linkSize]}
}

func (l link) equal(o link) bool { return bytes.Equal(l.encode(), o.encode()) }

// signer makes and checks tags, for one goroutine.
type signer struct{ mac hash.Hash }

func newSigner(key []byte) signer { return signer{hmac.New(sha256.New, key)} }

// sign returns a tag and then the body. The tag holds only for that place.
func (s signer) sign(place, body []byte) []byte { return slices.Concat(s.tag(place, body), body) }

// open returns the body that sign was given, or false.
func (s signer) open(place, signed []byte) ([]byte, bool) {
	if len(signed) < tagSize || !hmac.Equal(signed[:tagSize], s.tag(place, signed[tagSize:])) {
		return nil, false
	}
	return signed[tagSize:], true
}

func (s signer) tag(place, body []byte) []byte {
	s.mac.Reset()
	s.mac.Write(append(number(uint64(len(place))), place...))
	s.mac.Write(body)
	return s.mac.Sum(nil)[:tagSize]
}

func (s signer) signJSON(place []byte, value any) ([]byte, error) {
	body, err := json.Marshal(value)
	return s.sign(place, body), err
}

func (s signer) openJSON(place, signed []byte, value any) bool {
	body, ok := s.open(place, signed)
	return ok && json.Unmarshal(body, value) == nil
}

// A stored record is its tag, the link to the one before, and its data. Each can
// thus be checked alone, and a fault in one casts no doubt on the next.
const recordHeader = tagSize + linkSize

func (c chainID) place(key []byte) []byte { return append([]byte{byte(c)}, key...) }

func (s signer) openRecord(c chainID, key, stored []byte) (previous link, data []byte, ok bool) {
	body, ok := s.open(c.place(key), stored)
	if !ok {
		return link{}, nil, false
	}
	return decodeLink(body), body[linkSize:], true
}

// chain is the two ends of a row of records. They lie in the signed head, so
// that only Lintel can move them.
type chain struct {
	// Pruned is the last record that was deleted to make room.
	Pruned link   `json:"pruned"`
	Tip    link   `json:"tip"`
	Count  uint64 `json:"count"`
}

// change is one write to the journal.
type change struct {
	head
	signer
	tx *bolt.Tx
}

func (w *change) add(id chainID, seq uint64, data []byte) error {
	bucket, err := w.tx.CreateBucketIfNotExists([]byte(chainNames[id]))
	if err != nil {
		return err
	}
	bucket.FillPercent = 1 // nothing is ever inserted between two records
	c, key := &w.Chains[id], number(seq)
	stored := w.sign(id.place(key), append(c.Tip.encode(), data...))
	c.Tip, c.Count = link{seq, stored[:tagSize]}, c.Count+1
	return bucket.Put(key, stored)
}

// prune deletes a chain's oldest n records, and returns their numbers. The tip stays.
func (w *change) prune(id chainID, n uint64) (deleted []uint64, err error) {
	bucket, c := id.bucket(w.tx), &w.Chains[id]
	if bucket == nil || n == 0 {
		return nil, nil
	}
	cursor := bucket.Cursor()
	for key, stored := cursor.First(); key != nil && seqOf(key) < c.Tip.Seq && uint64(len(deleted)) < n; key, stored = cursor.Seek(key) {
		if previous, _, ok := w.openRecord(id, key, stored); ok && seqOf(key) > c.Pruned.Seq {
			// Otherwise pruning would cover the tracks of whoever had cut off the oldest records.
			if !previous.equal(c.Pruned) {
				w.note(missing(id, c.Pruned.Seq, previous.Seq))
			}
			c.Pruned = link{seqOf(key), bytes.Clone(stored[:tagSize])}
			deleted = append(deleted, seqOf(key))
		}
		if err := cursor.Delete(); err != nil {
			return nil, err
		}
	}
	c.Count -= n
	return deleted, nil
}

// seqOf is 0 for a key that is no number.
func seqOf(key []byte) uint64 {
	if len(key) != 8 {
		return 0
	}
	return binary.BigEndian.Uint64(key)
}
