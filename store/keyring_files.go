package store

import (
	"bufio"
	"bytes"
	"crypto/hmac"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"lintel/store/durable"
)

const (
	masterFile = "master.key"
	slotsFile  = "people.keys"
	// spareFile mirrors slotsFile, in removals too.
	spareFile = slotsFile + ".spare"
)

// openKeyring opens the keys of a data folder, creating them unless data depends
// on them. The slots are read by load.
func openKeyring(data string) (*keyring, error) {
	dir := filepath.Join(data, keysFolder)
	masterPath, paths := masterKeyPath(dir), [2]string{filepath.Join(dir, slotsFile), filepath.Join(dir, spareFile)}
	inUse := slices.ContainsFunc([]string{filepath.Join(data, peopleFile), filepath.Join(data, logFile), paths[0], paths[1]}, durable.Exists)
	if !inUse {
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
	if !inUse {
		for _, path := range paths {
			if err := durable.WriteOnce(path, newKeyring(master).header()); err != nil {
				return nil, fmt.Errorf("create the key file: %w", err)
			}
		}
	}
	first, err := readHeader(paths[0])
	second, spareErr := readHeader(paths[1])
	if err != nil && spareErr != nil {
		return nil, explainMissing(paths[0], err)
	}
	k := fittingKeyring(master, first, second)
	if k == nil {
		return nil, keysError(paths[0], "does not belong with "+masterPath+", or one of them is damaged")
	}
	k.paths, k.masterPath = paths, masterPath
	k.site, err = newCipher(k.keyOf(siteID))
	return k, err
}

func readHeader(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, slotSize))
}

// fittingKeyring finds the master key that made one of the headers, among all that
// differ from this one in a byte at most. So the key needs no second copy.
func fittingKeyring(master []byte, headers ...[]byte) *keyring {
	for try := range masterSize * 256 {
		guess := bytes.Clone(master)
		guess[try/256] ^= byte(try)
		k := newKeyring(guess)
		if header := k.header(); slices.ContainsFunc(headers, func(h []byte) bool { return hmac.Equal(h, header) }) {
			return k
		}
	}
	return nil
}

// load reads the slots from both files, of which either may be damaged or older.
// The caller holds the folder's lock. A torn last slot was never acknowledged.
// It returns how many of the first slots the two are both right about, but for removals.
func (k *keyring) load() (agreed uint64, err error) {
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
		k.stamps[i] = stampOf(path)
		size = max(size, k.stamps[i].size)
	}
	k.slots = make([]slot, size/slotSize)
	k.index = make(map[[idSize]byte]int32, len(k.slots))
	agreed = uint64(len(k.slots))
	var spare slot
	for i := range k.slots {
		s := &k.slots[i]
		clear(spare[:])
		// What cannot be read fails its check.
		_, _ = io.ReadFull(readers[0], s[:])
		_, _ = io.ReadFull(readers[1], spare[:])
		if *s != spare {
			k.stamps = [2]stamp{}
			ours, theirs := k.whole(s), k.whole(&spare)
			if !ours || !theirs {
				agreed = min(agreed, uint64(i))
			}
			if !ours && !theirs {
				k.lost = append(k.lost, uint64(i))
			}
			if theirs && (!ours || spare.destroyed()) {
				*s = spare
			}
		}
		if i == 0 {
			continue
		}
		if k.index[[idSize]byte(s.id())] = int32(i); s.destroyed() && k.whole(s) {
			k.graves.SetBit(&k.graves, i, 1)
		}
	}
	return agreed, nil
}

// touched reports whether the files may differ from the slots in memory.
func (k *keyring) touched() bool { return k.stamps != k.currentStamps() }

func (k *keyring) currentStamps() [2]stamp { return [2]stamp{stampOf(k.paths[0]), stampOf(k.paths[1])} }

// mend rewrites those of the slots' files that differ from memory, and lists them.
// One that cannot be written is left for the next time.
func (k *keyring) mend() (mended []string) {
	content := k.content()
	defer clear(content)
	for i, path := range k.paths {
		if changed, err := ensureHolds(path, content); err == nil {
			if k.stamps[i] = stampOf(path); changed {
				mended = append(mended, path)
			}
		}
	}
	return mended
}

// mendMaster puts right a master key that is there, and reports whether it was wrong.
func (k *keyring) mendMaster() (wrong bool, err error) {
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
func (k *keyring) write(runs map[int64][]slot) error {
	touched := k.touched()
	err := k.writeBoth(runs)
	switch {
	case touched: // Whoever mends them reports that.
	case err != nil:
		k.mend() // or half a write would pass for damage
	default:
		k.stamps = k.currentStamps()
	}
	return err
}

// writeBoth passes over one file that is missing, and so holds no key.
func (k *keyring) writeBoth(runs map[int64][]slot) error {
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
				_, err = file.WriteAt(joinSlots(run), at*slotSize)
			}
		}
		if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
			return err
		}
		missing = nil
	}
	return missing
}

func explainMissing(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return keysError(path, "is missing")
	}
	return err
}

func keysError(path, fault string) error {
	return fmt.Errorf("%w: %s %s; put back the keys folder (the system service's master key needs plain `sudo lintel`), or use `lintel restore` with a backup, or move the data folder away and enrol everyone again", ErrKeys, path, fault)
}
