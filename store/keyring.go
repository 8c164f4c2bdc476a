package store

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
)

const (
	masterSize = 32
	seedSize   = 32
	checkSize  = 16
	// slotSize divides a sector, so a power cut cannot tear a slot in two.
	slotSize = idSize + seedSize + checkSize
	// headerID is in the first slot, which ties the file to its master key.
	headerID = "lintel keyring 1"
	// siteID has no slot: its key comes from the master key alone.
	siteID = "lintel site key1"
)

var errNoKey = errors.New("their key is missing or altered")

// slot is an id, a random seed, and a check of both. A person's key comes from
// the master key and the seed. A seed of zeros marks a destroyed key, which
// the check tells apart from a damaged one.
type slot [slotSize]byte

func (s *slot) id() []byte    { return s[:idSize] }
func (s *slot) seed() []byte  { return s[idSize : idSize+seedSize] }
func (s *slot) check() []byte { return s[idSize+seedSize:] }

func (s *slot) destroyed() bool { return [seedSize]byte(s.seed()) == [seedSize]byte{} }

// keyring is every person's key: slots, in two files alike, which are never moved or
// used again. It takes one writer at a time, and readers never wait for the disk.
type keyring struct {
	master []byte
	// macs are keyed with the master key.
	macs sync.Pool
	// site seals what belongs to no one person.
	site cipher.AEAD

	masterPath string
	// paths are the two files, and stamps how they were when they last agreed with memory.
	paths  [2]string
	stamps [2]stamp
	// lost are the slots that load found damaged, in different ways, in both.
	lost []uint64

	mu    sync.RWMutex
	slots []slot
	index map[[idSize]byte]int32
	// graves has the bit of each slot whose key was destroyed.
	graves big.Int
}

func newKeyring(master []byte) *keyring {
	return &keyring{master: master, macs: sync.Pool{New: func() any { return hmac.New(sha512.New, master) }}}
}

// keyOf is the key of an id that has no slot.
func (k *keyring) keyOf(id string) []byte {
	key, _ := k.derive(new(k.newSlot(id, nil)))
	return key
}

// siteCheck tells master keys apart.
func (k *keyring) siteCheck() [checkSize]byte {
	return [checkSize]byte(k.header()[slotSize-checkSize:])
}

func (k *keyring) whole(s *slot) bool {
	_, check := k.derive(s)
	return hmac.Equal(check, s.check())
}

// people lists the ids whose keys have not been destroyed.
func (k *keyring) people() (ids []string) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	for i := range k.slots {
		if s := &k.slots[i]; !s.destroyed() && string(s.id()) != Strangers {
			ids = append(ids, string(s.id()))
		}
	}
	return ids
}

func (k *keyring) destroyedSlots() []byte {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.graves.Bytes()
}

// liveAmong lists the ids whose present keys lie in those slots.
func (k *keyring) liveAmong(slots *big.Int) (ids []string) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	for i := range k.slots {
		if s := &k.slots[i]; slots.Bit(i) == 1 && !s.destroyed() && int(k.index[[idSize]byte(s.id())]) == i {
			ids = append(ids, string(s.id()))
		}
	}
	return ids
}

func (k *keyring) header() []byte {
	header := k.newSlot(headerID, nil)
	return header[:]
}

func (k *keyring) size() uint64 {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return uint64(len(k.slots))
}

// content is what the file holds.
func (k *keyring) content() []byte {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return joinSlots(k.slots)
}

func joinSlots(slots []slot) []byte {
	data := make([]byte, 0, len(slots)*slotSize)
	for _, s := range slots {
		data = append(data, s[:]...)
	}
	return data
}

// add gives each id a key, which is on disk when add returns.
func (k *keyring) add(ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	slots := make([]slot, len(ids))
	for i, id := range ids {
		slots[i] = k.newSlot(id, random(seedSize))
	}
	if err := k.write(map[int64][]slot{int64(k.size()): slots}); err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, s := range slots {
		k.index[[idSize]byte(s.id())] = int32(len(k.slots))
		k.slots = append(k.slots, s)
	}
	return nil
}

// destroy overwrites the ids' keys where they lie, and reports whether there was any.
func (k *keyring) destroy(ids ...string) (bool, error) {
	tombstones := map[int64][]slot{}
	for _, id := range ids {
		if old, at, ok := k.find(id); ok && old != k.newSlot(id, nil) {
			tombstones[int64(at)] = []slot{k.newSlot(id, nil)}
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

// cipher gives id's cipher, or ErrNotFound if the key was destroyed, or errNoKey.
func (k *keyring) cipher(id string) (cipher.AEAD, error) {
	s, _, ok := k.find(id)
	key, check := k.derive(&s)
	if !ok || !hmac.Equal(check, s.check()) {
		return nil, errNoKey
	}
	if s.destroyed() {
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

func (k *keyring) find(id string) (s slot, at int32, ok bool) {
	if len(id) != idSize {
		return s, 0, false
	}
	k.mu.RLock()
	defer k.mu.RUnlock()
	if at, ok = k.index[[idSize]byte([]byte(id))]; ok {
		s = k.slots[at]
	}
	return s, at, ok
}

func (k *keyring) newSlot(id string, seed []byte) (s slot) {
	copy(s.id(), id)
	copy(s.seed(), seed)
	_, check := k.derive(&s)
	copy(s.check(), check)
	return s
}

func (k *keyring) derive(s *slot) (key, check []byte) {
	mac := k.macs.Get().(hash.Hash)
	defer k.macs.Put(mac)
	mac.Reset()
	mac.Write(s[:idSize+seedSize])
	sum := mac.Sum(nil)
	return sum[:32], sum[32 : 32+checkSize]
}

func random(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b) // documented never to fail
	return b
}
