// Package durable creates files that are whole or absent, whatever the moment
// of a power cut.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Exists reports whether path may exist. One that cannot be examined counts,
// so that nothing is ever created over it.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// WriteOnce is CreateOnce for a file whose content is at hand.
func WriteOnce(path string, content []byte) error {
	return CreateOnce(path, func(temp string) error { return os.WriteFile(temp, content, 0o600) })
}

// CreateOnce makes a private file, and its folders, unless it exists. fill
// writes it under a temporary name. Of several processes the first one wins.
func CreateOnce(path string, fill func(temp string) error) error {
	if Exists(path) {
		return nil
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if err := fill(temp.Name()); err != nil {
		return err
	}
	if err := temp.Sync(); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces what another process has made.
	if err := os.Link(temp.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	// The folder may be new as well.
	return errors.Join(os.Remove(temp.Name()), syncDir(dir), syncDir(filepath.Dir(dir)))
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil // somebody else's, so not just made
	} else if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
