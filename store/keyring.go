package store

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha512"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"lintel/store/durable"
)

const (
	masterFile = "master.key"
	slotsFile  = "people.keys"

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

// keyring is every person's key: one file of slots, which are never moved or
// used again. It takes one writer at a time, and readers never wait for the disk.
type keyring struct {
	master []byte
	// macs are keyed with the master key.
	macs sync.Pool
	// site seals what belongs to no one person.
	site cipher.AEAD
	file *os.File

	mu    sync.RWMutex
	slots []slot
	index map[[idSize]byte]int32
}

// openKeyring opens the keys in dir, creating them unless inUse says that data
// depends on them. The slots are read by load.
func openKeyring(dir string, inUse bool) (*keyring, error) {
	masterPath, slotsPath := masterKeyPath(dir), filepath.Join(dir, slotsFile)
	if !inUse && !durable.Exists(slotsPath) {
		if err := durable.WriteOnce(masterPath, random(masterSize)); err != nil {
			return nil, fmt.Errorf("create the master key: %w", err)
		}
	}
	master, err := os.ReadFile(masterPath)
	if err != nil {
		return nil, explainMissing(masterPath, err)
	}
	if len(master) != masterSize {
		return nil, keysError(masterPath, "is damaged")
	}
	k := &keyring{master: master, macs: sync.Pool{New: func() any { return hmac.New(sha512.New, master) }}}
	siteSlot := k.newSlot(siteID, nil)
	siteKey, _ := k.derive(&siteSlot)
	if k.site, err = newCipher(siteKey); err != nil {
		return nil, err
	}
	if !inUse {
		if err := durable.WriteOnce(slotsPath, k.header()); err != nil {
			return nil, fmt.Errorf("create the key file: %w", err)
		}
	}
	if k.file, err = os.OpenFile(slotsPath, os.O_RDWR, 0); err != nil {
		return nil, explainMissing(slotsPath, err)
	}
	header := make([]byte, slotSize)
	if _, err := k.file.ReadAt(header, 0); err != nil || !bytes.Equal(header, k.header()) {
		return nil, errors.Join(keysError(slotsPath, "does not belong with "+masterPath+", or one of them is damaged"), k.close())
	}
	return k, nil
}

// load reads the slots. The caller holds the database's lock by now, so that
// no other process adds to them. A torn last slot was never acknowledged.
func (k *keyring) load() error {
	data, err := os.ReadFile(k.file.Name())
	if err != nil {
		return err
	}
	k.slots = make([]slot, len(data)/slotSize)
	k.index = make(map[[idSize]byte]int32, len(k.slots))
	for i := range k.slots {
		k.slots[i] = slot(data[i*slotSize:])
		if i > 0 {
			k.index[[idSize]byte(k.slots[i].id())] = int32(i)
		}
	}
	clear(data)
	return nil
}

func (k *keyring) close() error { return k.file.Close() }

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
	if err := k.write(int64(k.size()), slots...); err != nil {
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

// destroy overwrites id's key where it lies, and reports whether there was one.
func (k *keyring) destroy(id string) (bool, error) {
	old, at, ok := k.find(id)
	tombstone := k.newSlot(id, nil)
	if !ok || old == tombstone {
		return false, nil
	}
	if err := k.write(int64(at), tombstone); err != nil {
		return false, err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.slots[at] = tombstone
	return true, nil
}

// cipher gives id's cipher, or ErrNotFound if the key was destroyed, or errNoKey.
func (k *keyring) cipher(id string) (cipher.AEAD, error) {
	s, _, ok := k.find(id)
	key, check := k.derive(&s)
	if !ok || !hmac.Equal(check, s.check()) {
		return nil, errNoKey
	}
	if [seedSize]byte(s.seed()) == [seedSize]byte{} {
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

func (k *keyring) write(at int64, slots ...slot) error {
	if _, err := k.file.WriteAt(joinSlots(slots), at*slotSize); err != nil {
		return err
	}
	return k.file.Sync()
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

func explainMissing(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return keysError(path, "is missing")
	}
	return err
}

func keysError(path, fault string) error {
	return fmt.Errorf("%w: %s %s; restore the keys folder (and the system service's master key, which needs plain `sudo lintel`) from a backup, or move it and %s away and enrol everyone again", ErrKeys, path, fault, peopleFile)
}
