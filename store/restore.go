package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lintel/store/durable"
	"lintel/store/keyring"
)

// A backup is unpacked inside the data folder, which may be a mount or lie in a
// folder of root's. It counts from the moment that it is called readyFolder.
const (
	stagingFolder = "restore.staging"
	readyFolder   = "restore.ready"
)

// MasterKeyFile is where a data folder keeps a master key of its own.
const MasterKeyFile = keysFolder + "/" + keyring.MasterFile

// ErrOccupied refuses to restore over people.
var ErrOccupied = errors.New("already holds people")

// ownPrefixes begin the names of all that the store keeps at the top of the data folder.
var ownPrefixes = []string{peopleFile, logFile, journalFile, ReportFile, fallbackPrefix, takingFolder, restoringFolder, restoredFolder, stagingFolder, readyFolder}

// Owns reports whether an entry of the data folder is the store's, and so no file to copy as it lies.
func Owns(name string) bool {
	return name == keysFolder || slices.ContainsFunc(ownPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// Exists reports whether a folder has ever been a data folder.
func Exists(dir string) bool {
	return durable.Exists(filepath.Join(dir, keysFolder)) || durable.Exists(filepath.Join(dir, peopleFile)) || durable.Exists(filepath.Join(dir, readyFolder))
}

// Staging is a backup on its way into a data folder.
type Staging struct {
	// Dir is a data folder of its own, once Settle has returned.
	Dir  string
	home string
	// present is what the home's keys are, by id.
	present map[string]keyring.Slot
	others  []string
}

// Restore has fill prepare a backup, and then puts it in the place of the
// folder's data. A crash leaves the old data, or the new for FinishRestore.
func Restore(dir string, overPeople bool, fill func(*Staging) error) error {
	return alone(dir, func() (err error) {
		if err := finishRestore(dir); err != nil {
			return err
		}
		s := &Staging{Dir: filepath.Join(dir, stagingFolder), home: dir}
		if s.present, err = keyring.SlotsIn(filepath.Join(dir, keysFolder)); err != nil {
			return err
		}
		for id, key := range s.present {
			if !overPeople && id[0] == 'p' && !key.Destroyed() {
				return fmt.Errorf("%s %w", dir, ErrOccupied)
			}
		}
		if err = os.Mkdir(s.Dir, 0o700); err == nil {
			err = fill(s)
		}
		if err == nil {
			err = renameDurably(s.Dir, filepath.Join(dir, readyFolder))
		}
		return errors.Join(err, finishRestore(dir))
	})
}

// Put takes one file of the backup.
func (s *Staging) Put(name string, content io.Reader) error {
	if !fs.ValidPath(name) || strings.HasPrefix(name, stagingFolder) || strings.HasPrefix(name, readyFolder) {
		return fmt.Errorf("%q is no file of a data folder", name)
	}
	if top, _, _ := strings.Cut(name, "/"); !Owns(top) {
		s.others = append(s.others, name)
	}
	if name == MasterKeyFile {
		key, err := io.ReadAll(io.LimitReader(content, keyring.MasterSize+1))
		// A key that systemd holds, perhaps sealed, must not reach the card.
		if err != nil || keyring.HandedOver(key) {
			return err
		}
		content = bytes.NewReader(key)
	}
	path := filepath.Join(s.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// Settled says what became of the folder's own data.
type Settled struct {
	// Own is set if the backup is of this very installation.
	Own bool
	// KeptJournal is set if the folder's journal goes on, in place of the backup's.
	KeptJournal bool
	// Removed counts the people of the backup who have been removed since.
	Removed int
}

// Settle follows the last Put. If the backup is the folder's own, whoever has
// been removed since stays so, and the journal and the other files, which are newer, stay too.
func (s *Staging) Settle() (settled Settled, err error) {
	staged, err := keyring.SlotsIn(filepath.Join(s.Dir, keysFolder))
	if err != nil {
		return settled, err
	}
	if staged[keyring.HeaderID] == (keyring.Slot{}) || !durable.Exists(filepath.Join(s.Dir, peopleFile)) {
		return settled, fmt.Errorf("the backup is %w: it lacks %s or its keys", ErrDamaged, peopleFile)
	}
	if settled.Own = s.present[keyring.HeaderID] == staged[keyring.HeaderID]; settled.Own {
		if settled.KeptJournal, err = s.keepNewer(); err != nil {
			return settled, err
		}
	}
	settled.Removed, err = s.removeAgain()
	return settled, err
}

func (s *Staging) keepNewer() (journal bool, err error) {
	for _, name := range s.others {
		if durable.Exists(filepath.Join(s.home, name)) {
			err = errors.Join(err, os.Remove(filepath.Join(s.Dir, name)))
		}
	}
	if !durable.Exists(filepath.Join(s.home, journalFile)) {
		return false, err
	}
	for _, name := range []string{journalFile, filepath.Join(keysFolder, markFile)} {
		staged := filepath.Join(s.Dir, name)
		err = errors.Join(err, unlessAbsent(os.Remove(staged)), copyIfThere(filepath.Join(s.home, name), staged))
	}
	return true, err
}

// removeAgain takes only sound marks of removal, and no slot that damage has cleared.
func (s *Staging) removeAgain() (removed int, err error) {
	p, err := OpenPeople(s.Dir)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	var unknown []string
	for id, present := range s.present {
		if id == keyring.HeaderID || !present.Destroyed() || !p.keys.Whole(&present) {
			continue
		}
		if staged, _, known := p.keys.Find(id); !known {
			unknown = append(unknown, id)
		} else if !staged.Destroyed() {
			if err := p.Remove(id); err != nil {
				return 0, err
			} else if id != Strangers {
				removed++
			}
		}
	}
	// Those who came and went after this backup may be in a later one.
	if err := p.keys.Add(unknown...); err != nil {
		return 0, err
	}
	_, err = p.keys.Destroy(unknown...)
	return removed, err
}

// FinishRestore ends a restore that was cut short, one way or the other. It fails with ErrLocked during one.
func FinishRestore(dir string) error {
	if !durable.Exists(filepath.Join(dir, stagingFolder)) && !durable.Exists(filepath.Join(dir, readyFolder)) {
		return nil
	}
	return alone(dir, func() error { return finishRestore(dir) })
}

func finishRestore(dir string) error {
	staging, ready := filepath.Join(dir, stagingFolder), filepath.Join(dir, readyFolder)
	if durable.Exists(ready) {
		// Renamed first, as part of it must never pass for the whole.
		if err := install(ready, dir); err != nil {
			return fmt.Errorf("putting the backup in place, which the next start tries again: %w", err)
		} else if err := renameDurably(ready, staging); err != nil {
			return err
		}
	}
	return os.RemoveAll(staging)
}

// install links, which needs no room and leaves ready whole for another try.
func install(ready, dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if Owns(entry.Name()) && entry.Name() != readyFolder {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(ready), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(dir, name)
		if entry.IsDir() {
			return os.MkdirAll(path, 0o700)
		}
		return errors.Join(unlessAbsent(os.Remove(path)), os.Link(filepath.Join(ready, name), path))
	})
}
