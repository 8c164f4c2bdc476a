package control

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// lockdowns is a folder with a file for each door, whose length is the flag.
// Changing a length takes no space, so it works on a full disk, and no power
// cut can leave it half done.
type lockdowns string

func lockdownsIn(dataDir string) lockdowns { return lockdowns(filepath.Join(dataDir, "lockdown")) }

// has takes a flag that cannot be read for one that is set.
func (l lockdowns) has(door string) bool {
	info, err := os.Stat(filepath.Join(string(l), door))
	return !errors.Is(err, fs.ErrNotExist) && (err != nil || info.Size() > 0)
}

func (l lockdowns) save(door string, on bool) error {
	if err := l.write(door, on); err != nil {
		return fmt.Errorf("the lockdown's state could not be saved, and a restart would undo it: %w", err)
	}
	return nil
}

func (l lockdowns) write(door string, on bool) error {
	if err := os.MkdirAll(string(l), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(string(l), door), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	var length int64
	if on {
		length = 1
	}
	return errors.Join(file.Truncate(length), file.Sync(), file.Close())
}
