package keyring

import (
	"bufio"
	"bytes"
	"crypto/hmac"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"lintel/store/durable"
)

const (
	// MasterFile holds the master key.
	MasterFile = "master.key"
	// SlotsFile holds everybody's seed.
	SlotsFile = "people.keys"
	// spareFile mirrors SlotsFile, in removals too.
	spareFile = SlotsFile + ".spare"
)

// Open opens the keys in a folder, creating them unless there are some, or inUse says
// that data depends on them. The slots are read by Load.
func Open(dir string, inUse bool) (*Ring, error) {
	masterPath, paths := masterKeyPath(dir), [2]string{filepath.Join(dir, SlotsFile), filepath.Join(dir, spareFile)}
	inUse = inUse || slices.ContainsFunc(paths[:], durable.Exists)
	if !inUse {
		if err := durable.WriteOnce(masterPath, newSecret()); err != nil {
			return nil, fmt.Errorf("create the master key: %w", err)
		}
	}
	master, err := os.ReadFile(masterPath)
	if err != nil {
		return nil, explainMissing(masterPath, err)
	}
	if len(master) != MasterSize {
		return nil, keysError(masterPath, "is damaged")
	}
	if !inUse {
		for _, path := range paths {
			if err := durable.WriteOnce(path, newRing(master).header()); err != nil {
				return nil, fmt.Errorf("create the key file: %w", err)
			}
		}
	}
	first, err := readHeader(paths[0])
	second, spareErr := readHeader(paths[1])
	if err != nil && spareErr != nil {
		return nil, explainMissing(paths[0], err)
	}
	k := fittingRing(master, first, second)
	if k == nil {
		return nil, keysError(paths[0], "does not belong with "+masterPath+", or one of them is damaged")
	}
	k.paths, k.masterPath = paths, masterPath
	k.Site, err = newCipher(k.KeyOf(SiteID))
	return k, err
}

func readHeader(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, SlotSize))
}

// fittingRing finds the master key that made one of the headers, among all that
// differ from this one in a byte at most. So the key needs no second copy.
func fittingRing(master []byte, headers ...[]byte) *Ring {
	for try := range MasterSize * 256 {
		guess := bytes.Clone(master)
		guess[try/256] ^= byte(try)
		k := newRing(guess)
		if header := k.header(); slices.ContainsFunc(headers, func(h []byte) bool { return hmac.Equal(h, header) }) {
			return k
		}
	}
	return nil
}

// Load reads the slots from both files, of which either may be damaged or older.
// The caller holds the folder's lock. A torn last slot was never acknowledged.
// It returns how many of the first slots the two are both right about, but for removals.
func (k *Ring) Load() (agreed uint64, err error) {
	var readers [2]io.Reader
	var size int64
	for i, path := range k.paths {
		readers[i] = bytes.NewReader(nil)
		if file, err := os.Open(path); err == nil {
			defer file.Close()
			readers[i] = bufio.NewReader(file)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
		k.stamps[i] = durable.StampOf(path)
		size = max(size, k.stamps[i].Size)
	}
	k.slots = make([]Slot, size/SlotSize)
	k.index = make(map[[IDSize]byte]int32, len(k.slots))
	agreed = uint64(len(k.slots))
	var spare Slot
	for i := range k.slots {
		s := &k.slots[i]
		clear(spare[:])
		// What cannot be read fails its check.
		_, _ = io.ReadFull(readers[0], s[:])
		_, _ = io.ReadFull(readers[1], spare[:])
		if *s != spare {
			k.stamps = [2]durable.Stamp{}
			ours, theirs := k.Whole(s), k.Whole(&spare)
			if !ours || !theirs {
				agreed = min(agreed, uint64(i))
			}
			if !ours && !theirs {
				k.lost = append(k.lost, uint64(i))
			}
			if theirs && (!ours || spare.Destroyed()) {
				*s = spare
			}
		}
		if i == 0 {
			continue
		}
		if k.index[[IDSize]byte(s.id())] = int32(i); s.Destroyed() && k.Whole(s) {
			k.graves.SetBit(&k.graves, i, 1)
		}
	}
	return agreed, nil
}

// Touched reports whether the files may differ from the slots in memory.
func (k *Ring) Touched() bool { return k.stamps != k.currentStamps() }

func (k *Ring) currentStamps() [2]durable.Stamp {
	return [2]durable.Stamp{durable.StampOf(k.paths[0]), durable.StampOf(k.paths[1])}
}

// Mend rewrites those of the slots' files that differ from memory, and lists them.
// One that cannot be written is left for the next time.
func (k *Ring) Mend() (mended []string) {
	content := k.Content()
	defer clear(content)
	for i, path := range k.paths {
		if changed, err := ensureHolds(path, content); err == nil {
			if k.stamps[i] = durable.StampOf(path); changed {
				mended = append(mended, path)
			}
		}
	}
	return mended
}

// MendMaster puts right a master key that is there, and reports whether it was wrong.
func (k *Ring) MendMaster() (wrong bool, err error) {
	if !durable.Exists(k.masterPath) {
		return false, nil
	}
	return ensureHolds(k.masterPath, k.master)
}

func ensureHolds(path string, content []byte) (changed bool, err error) {
	stored, err := os.ReadFile(path)
	defer clear(stored)
	if err == nil && bytes.Equal(stored, content) {
		return false, nil
	}
	return true, durable.Overwrite(path, content)
}

// write puts runs of slots, by their place, in both files.
func (k *Ring) write(runs map[int64][]Slot) error {
	touched := k.Touched()
	err := k.writeBoth(runs)
	switch {
	case touched: // Whoever mends them reports that.
	case err != nil:
		k.Mend() // or half a write would pass for damage
	default:
		k.stamps = k.currentStamps()
	}
	return err
}

// writeBoth passes over one file that is missing, and so holds no key.
func (k *Ring) writeBoth(runs map[int64][]Slot) error {
	missing := keysError(k.paths[0], "is missing")
	for _, path := range k.paths {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		for at, run := range runs {
			if err == nil {
				_, err = file.WriteAt(joinSlots(run), at*SlotSize)
			}
		}
		if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
			return err
		}
		missing = nil
	}
	return missing
}

// MasterPath is where the master key came from.
func (k *Ring) MasterPath() string { return k.masterPath }

// Used reports, even before Load, whether a key was ever made.
func (k *Ring) Used() bool { return durable.StampOf(k.paths[0]).Size > SlotSize }

// Lost counts, of the first slots, those that Load found damaged in both files.
func (k *Ring) Lost(first uint64) int {
	n, _ := slices.BinarySearch(k.lost, first)
	return n
}

// Refusal is ErrUnusable, for a fault of the slots' file.
func (k *Ring) Refusal(fault string) error { return keysError(k.paths[0], fault) }

func explainMissing(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return keysError(path, "is missing")
	}
	return err
}

func keysError(path, fault string) error {
	return fmt.Errorf("%w: %s %s; put back the keys folder (the system service's master key needs plain `sudo lintel`), or use `lintel restore` with a backup, or move the data folder away and enrol everyone again", ErrUnusable, path, fault)
}

// SlotsIn gives the last slot of each id. It needs no master key, which may be what has been lost.
func SlotsIn(dir string) (map[string]Slot, error) {
	slots := map[string]Slot{}
	for _, name := range []string{spareFile, SlotsFile} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		spare := maps.Clone(slots)
		for ; len(data) >= SlotSize; data = data[SlotSize:] {
			s := Slot(data)
			if other, ok := spare[string(s.id())]; !ok || !other.Destroyed() {
				slots[string(s.id())] = s
			}
		}
	}
	return slots, nil
}
