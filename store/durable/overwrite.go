package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Overwrite changes a file where it lies, which needs no room and leaves no
// copy of what it held. A power cut may leave some sectors old and others new.
func Overwrite(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return WriteOnce(path, content)
	} else if err != nil {
		return err
	}
	if _, err = file.Write(content); err == nil {
		if info, statErr := file.Stat(); statErr != nil || info.Size() != int64(len(content)) {
			err = file.Truncate(int64(len(content)))
		}
		err = errors.Join(err, unix.Fdatasync(int(file.Fd())))
	}
	return errors.Join(err, file.Close())
}

// Rename gives a file that has been synced a new name in its folder, for good.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return syncDir(filepath.Dir(to))
}
