package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"lintel/store/durable"
)

// Format is that of the data that this release writes.
const Format = formatVersion

// ErrFrozen refuses a change that taking back a fallback would undo.
var ErrFrozen = errors.New("an update that converts the data is on trial, and going back would undo this change; try again in a few minutes. Meanwhile you can still suspend or remove a person, and take away a card, a PIN, a group or a door")

// A fallback is the data as it was before an update converted it: a folder that bears its format's number. It is whole once it has that name.
const (
	fallbackPrefix = "fallback-"
	takingFolder   = "fallback.taking"
	// restoringFolder is one that has begun to replace the files, and restoredFolder one that has ended.
	restoringFolder = "fallback.restoring"
	restoredFolder  = "fallback.restored"
)

// fallbackFiles leave out the people's keys, so a removal outlasts going back.
// Each mark goes with its database, which would else seem swapped for an older one.
var fallbackFiles = []string{peopleFile, logFile, filepath.Join(keysFolder, peopleMarkFile), journalFile, filepath.Join(keysFolder, markFile)}

func fallbackOf(dir string, format int) string {
	return filepath.Join(dir, fallbackPrefix+strconv.Itoa(format))
}

// fallbackIn is empty if the data folder has none.
func fallbackIn(dir string) string {
	for format := range Format + 1 {
		if fallback := fallbackOf(dir, format); durable.Exists(fallback) {
			return fallback
		}
	}
	return ""
}

// TakeFallback keeps a copy of the databases, which have that format, unless there is one.
func TakeFallback(dir string, format int) error {
	fallback, taking := fallbackOf(dir, format), filepath.Join(dir, takingFolder)
	if durable.Exists(fallback) {
		return nil
	}
	return alone(dir, func() error {
		if durable.Exists(fallback) {
			return nil
		}
		err := errors.Join(os.RemoveAll(taking), os.MkdirAll(filepath.Join(taking, keysFolder), 0o700))
		for _, name := range fallbackFiles {
			err = errors.Join(err, copyIfThere(filepath.Join(dir, name), filepath.Join(taking, name)))
		}
		if err != nil {
			return fmt.Errorf("copying the data for the version before this one: %w", errors.Join(err, os.RemoveAll(taking)))
		}
		return renameDurably(taking, fallback)
	})
}

// RestoreFallback puts back the fallback of that format, if there is one, or ends a restoring that was cut short.
func RestoreFallback(dir string, format int) error {
	fallback, restoring, restored := fallbackOf(dir, format), filepath.Join(dir, restoringFolder), filepath.Join(dir, restoredFolder)
	if !durable.Exists(fallback) && !durable.Exists(restoring) {
		return nil
	}
	return alone(dir, func() error {
		if durable.Exists(fallback) {
			if err := renameDurably(fallback, restoring); err != nil {
				return err
			}
		} else if !durable.Exists(restoring) {
			return nil
		}
		// Links need no room, and leave the fallback whole for another try.
		for _, name := range fallbackFiles {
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

// AfterRestoring calls tell if a fallback has been put back, until one such call has returned.
func AfterRestoring(dir string, tell func()) error {
	restored := filepath.Join(dir, restoredFolder)
	if !durable.Exists(restored) {
		return nil
	}
	tell()
	return os.RemoveAll(restored)
}

// DropFallbacks removes those whose format is below that one.
func DropFallbacks(dir string, below int) error {
	discarded := filepath.Join(dir, takingFolder)
	for format := range below {
		if fallback := fallbackOf(dir, format); durable.Exists(fallback) {
			// Renamed first, as part of one must never pass for the whole.
			if err := errors.Join(os.RemoveAll(discarded), renameDurably(fallback, discarded)); err != nil {
				return err
			}
		}
	}
	// A read-only disk refuses to remove even what is not there.
	if !durable.Exists(discarded) {
		return nil
	}
	return os.RemoveAll(discarded)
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
