package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// lockFolder makes the data folder this process's own, or fails with ErrLocked.
// The lock is not people.db's, which a repair replaces.
func lockFolder(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	_, err := lock.TryLockContext(ctx, lockWait/5)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%s: %w", dir, ErrLocked)
	}
	return lock, err
}

// alone does work while no other process has the data open, or fails with ErrLocked.
func alone(dir string, work func() error) error {
	lock, err := lockFolder(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	return work()
}

// removeLeftovers frees the room of what a crash left half made. Among those
// may be a second name of a keys' file, or a copy that no removal would reach.
func removeLeftovers(dir string) {
	for _, pattern := range []string{"people.*" + newSuffix, keysFolder + "/.people.*"} {
		left, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, name := range left {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
}
