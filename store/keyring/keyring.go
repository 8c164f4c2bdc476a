// Package keyring keeps a key for each person, so that destroying it erases all that was sealed under it.
package keyring

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha512"
	"errors"
	"hash"
	"math/big"
	"sync"

	"lintel/store/durable"
)

const (
	// IDSize is the length of every id.
	IDSize = 16
	// MasterSize is that of the master key.
	MasterSize = 32
	seedSize   = MasterSize
	// CheckSize is that of SiteCheck.
	CheckSize = 16
	// SlotSize divides a sector, so a power cut cannot tear a slot in two.
	SlotSize = IDSize + seedSize + CheckSize
	// HeaderID is in the first slot, which ties the file to its master key.
	HeaderID = "lintel keyring 1"
	// SiteID has no slot: its key comes from the master key alone.
	SiteID = "lintel site key1"
)

var (
	// ErrUnusable means that a key file is missing, or is not the database's own.
	ErrUnusable = errors.New("the gallery cannot be decrypted")
	// ErrNoKey means that an id's slot is missing or damaged.
	ErrNoKey = errors.New("their key is missing or altered")
	// ErrNotFound means that the key was destroyed.
	ErrNotFound = errors.New("not found")
)

// Slot is an id, a random seed, and a check of both. A person's key comes from
// the master key and the seed. A seed of zeros marks a destroyed key, which
// the check tells apart from a damaged one.
type Slot [SlotSize]byte

func (s *Slot) id() []byte    { return s[:IDSize] }
func (s *Slot) seed() []byte  { return s[IDSize : IDSize+seedSize] }
func (s *Slot) check() []byte { return s[IDSize+seedSize:] }

// Destroyed is also true of a slot that damage has cleared, which Whole tells apart.
func (s *Slot) Destroyed() bool { return [seedSize]byte(s.seed()) == [seedSize]byte{} }

// Ring is every person's key: slots, in two files alike, which are never moved or
// used again. It takes one writer at a time, and readers never wait for the disk.
type Ring struct {
	master []byte
	// macs are keyed with the master key.
	macs sync.Pool
	// Site seals what belongs to no one person.
	Site cipher.AEAD

	masterPath string
	// paths are the two files, and stamps how they were when they last agreed with memory.
	paths  [2]string
	stamps [2]durable.Stamp
	// lost are the slots that load found damaged, in different ways, in both.
	lost []uint64

	mu    sync.RWMutex
	slots []Slot
	index map[[IDSize]byte]int32
	// graves has the bit of each slot whose key was destroyed.
	graves big.Int
}

func newRing(master []byte) *Ring {
	return &Ring{master: master, macs: sync.Pool{New: func() any { return hmac.New(sha512.New, master) }}}
}

// KeyOf is the key of an id that has no slot.
func (k *Ring) KeyOf(id string) []byte {
	key, _ := k.derive(new(k.newSlot(id, nil)))
	return key
}

// SiteCheck tells master keys apart.
func (k *Ring) SiteCheck() [CheckSize]byte {
	return [CheckSize]byte(k.header()[SlotSize-CheckSize:])
}

// Master must not be changed or logged.
func (k *Ring) Master() []byte { return k.master }

// Whole reports whether a slot is as this master key made it.
func (k *Ring) Whole(s *Slot) bool {
	_, check := k.derive(s)
	return hmac.Equal(check, s.check())
}

// Live lists the ids whose keys have not been destroyed.
func (k *Ring) Live() (ids []string) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	for i := range k.slots {
		if s := &k.slots[i]; !s.Destroyed() {
			ids = append(ids, string(s.id()))
		}
	}
	return ids
}

// DestroyedSlots has a bit set for each, as a big-endian number.
func (k *Ring) DestroyedSlots() []byte {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.graves.Bytes()
}

// LiveAmong lists the ids whose present keys lie in those slots.
func (k *Ring) LiveAmong(slots *big.Int) (ids []string) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	for i := range k.slots {
		if s := &k.slots[i]; slots.Bit(i) == 1 && !s.Destroyed() && k.Whole(s) && int(k.index[[IDSize]byte(s.id())]) == i {
			ids = append(ids, string(s.id()))
		}
	}
	return ids
}

func (k *Ring) header() []byte {
	header := k.newSlot(HeaderID, nil)
	return header[:]
}

// Size counts the slots.
func (k *Ring) Size() uint64 {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return uint64(len(k.slots))
}

// Content is what the file holds.
func (k *Ring) Content() []byte {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return joinSlots(k.slots)
}

func joinSlots(slots []Slot) []byte {
	data := make([]byte, 0, len(slots)*SlotSize)
	for _, s := range slots {
		data = append(data, s[:]...)
	}
	return data
}

// Add gives each id a key, which is on disk when add returns.
func (k *Ring) Add(ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	slots := make([]Slot, len(ids))
	for i, id := range ids {
		slots[i] = k.newSlot(id, newSecret())
	}
	if err := k.write(map[int64][]Slot{int64(k.Size()): slots}); err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, s := range slots {
		k.index[[IDSize]byte(s.id())] = int32(len(k.slots))
		k.slots = append(k.slots, s)
	}
	return nil
}

// Destroy overwrites the ids' keys where they lie, and reports whether there was any.
func (k *Ring) Destroy(ids ...string) (bool, error) {
	tombstones := map[int64][]Slot{}
	for _, id := range ids {
		if old, at, ok := k.Find(id); ok && old != k.newSlot(id, nil) {
			tombstones[int64(at)] = []Slot{k.newSlot(id, nil)}
		}
	}
	if len(tombstones) == 0 {
		return false, nil
	}
	if err := k.write(tombstones); err != nil {
		return false, err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for at, run := range tombstones {
		copy(k.slots[at:], run)
		k.graves.SetBit(&k.graves, int(at), 1)
	}
	return true, nil
}

// Cipher gives id's cipher, or ErrNotFound if the key was destroyed, or ErrNoKey.
func (k *Ring) Cipher(id string) (cipher.AEAD, error) {
	s, _, ok := k.Find(id)
	key, check := k.derive(&s)
	if !ok || !hmac.Equal(check, s.check()) {
		return nil, ErrNoKey
	}
	if s.Destroyed() {
		return nil, ErrNotFound
	}
	return newCipher(key)
}

func newCipher(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Find gives an id's last slot, and its place.
func (k *Ring) Find(id string) (s Slot, at int32, ok bool) {
	if len(id) != IDSize {
		return s, 0, false
	}
	k.mu.RLock()
	defer k.mu.RUnlock()
	if at, ok = k.index[[IDSize]byte([]byte(id))]; ok {
		s = k.slots[at]
	}
	return s, at, ok
}

func (k *Ring) newSlot(id string, seed []byte) (s Slot) {
	copy(s.id(), id)
	copy(s.seed(), seed)
	_, check := k.derive(&s)
	copy(s.check(), check)
	return s
}

func (k *Ring) derive(s *Slot) (key, check []byte) {
	mac := k.macs.Get().(hash.Hash)
	defer k.macs.Put(mac)
	mac.Reset()
	mac.Write(s[:IDSize+seedSize])
	sum := mac.Sum(nil)
	return sum[:32], sum[32 : 32+CheckSize]
}

// newSecret is a master key or a seed.
func newSecret() []byte {
	b := make([]byte, seedSize)
	_, _ = rand.Read(b) // documented never to fail
	return b
}
