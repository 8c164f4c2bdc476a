package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"lintel/store/durable"
)

// Format is that of the data that this release writes.
const Format = formatVersion

// ErrFrozen refuses a change that taking back a snapshot would undo.
var ErrFrozen = errors.New("an update that converts the data is on trial, and going back would undo this change; try again in a few minutes. Meanwhile you can still suspend or remove a person, and take away a card, a PIN, a group or a door")

// A snapshot is a folder that bears its format's number. It is whole once it has that name.
const (
	snapshotPrefix = "snapshot-"
	takingFolder   = "snapshot.taking"
	// restoringFolder is one that has begun to replace the files, and restoredFolder one that has ended.
	restoringFolder = "snapshot.restoring"
	restoredFolder  = "snapshot.restored"
)

// snapshotFiles leave out the people's keys, so a removal outlasts going back.
// The mark goes with its journal, which would else seem swapped for an older one.
var snapshotFiles = []string{peopleFile, journalFile, filepath.Join(keysFolder, markFile)}

func snapshotOf(dir string, format int) string {
	return filepath.Join(dir, snapshotPrefix+strconv.Itoa(format))
}

// snapshotIn is empty if the data folder has none.
func snapshotIn(dir string) string {
	for format := range Format + 1 {
		if snapshot := snapshotOf(dir, format); durable.Exists(snapshot) {
			return snapshot
		}
	}
	return ""
}

// TakeSnapshot keeps a copy of the databases, which have that format, unless there is one.
func TakeSnapshot(dir string, format int) error {
	snapshot, taking := snapshotOf(dir, format), filepath.Join(dir, takingFolder)
	if durable.Exists(snapshot) {
		return nil
	}
	return alone(dir, func() error {
		if durable.Exists(snapshot) {
			return nil
		}
		err := errors.Join(os.RemoveAll(taking), os.MkdirAll(filepath.Join(taking, keysFolder), 0o700))
		for _, name := range snapshotFiles {
			err = errors.Join(err, copyIfThere(filepath.Join(dir, name), filepath.Join(taking, name)))
		}
		if err != nil {
			return fmt.Errorf("copying the data for the version before this one: %w", errors.Join(err, os.RemoveAll(taking)))
		}
		return renameDurably(taking, snapshot)
	})
}

// RestoreSnapshot puts back the snapshot of that format, if there is one, or ends a restoring that was cut short.
func RestoreSnapshot(dir string, format int) error {
	snapshot, restoring, restored := snapshotOf(dir, format), filepath.Join(dir, restoringFolder), filepath.Join(dir, restoredFolder)
	if !durable.Exists(snapshot) && !durable.Exists(restoring) {
		return nil
	}
	return alone(dir, func() error {
		if durable.Exists(snapshot) {
			if err := renameDurably(snapshot, restoring); err != nil {
				return err
			}
		} else if !durable.Exists(restoring) {
			return nil
		}
		// Links need no room, and leave the snapshot whole for another try.
		for _, name := range snapshotFiles {
			file := filepath.Join(dir, name)
			if err := errors.Join(unlessAbsent(os.Remove(file)), unlessAbsent(os.Link(filepath.Join(restoring, name), file))); err != nil {
				return fmt.Errorf("putting back the data from before the update: %w", err)
			}
		}
		if err := os.RemoveAll(restored); err != nil {
			return err
		}
		return renameDurably(restoring, restored)
	})
}

// AfterRestoring calls tell if a snapshot has been put back, until one such call has returned.
func AfterRestoring(dir string, tell func()) error {
	restored := filepath.Join(dir, restoredFolder)
	if !durable.Exists(restored) {
		return nil
	}
	tell()
	return os.RemoveAll(restored)
}

// DropSnapshots removes those whose format is below that one.
func DropSnapshots(dir string, below int) error {
	discarded := filepath.Join(dir, takingFolder)
	for format := range below {
		if snapshot := snapshotOf(dir, format); durable.Exists(snapshot) {
			// Renamed first, as part of one must never pass for the whole.
			if err := errors.Join(os.RemoveAll(discarded), renameDurably(snapshot, discarded)); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(discarded)
}

// alone does work while no other process has the data open, or fails with ErrLocked.
func alone(dir string, work func() error) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, path := range []string{dir, filepath.Join(dir, peopleFile)} {
		lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
		defer lock.Close()
		if ours, err := lock.TryLock(); unlessAbsent(err) != nil {
			return err
		} else if err == nil && !ours {
			return fmt.Errorf("%s: %w", dir, ErrLocked)
		}
	}
	return work()
}

func copyIfThere(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return unlessAbsent(err)
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}

// renameDurably puts all earlier writes on the disk, and then the new name.
func renameDurably(from, to string) error {
	dir, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := unix.Syncfs(int(dir.Fd())); err != nil {
		return err
	}
	return errors.Join(os.Rename(from, to), dir.Sync())
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
