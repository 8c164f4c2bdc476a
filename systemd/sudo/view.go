package sudo

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// view is the command's own set of mounts. A folder that is closed to the user is
// covered there by one in memory, which holds the loans and nothing else. So
// paths stay as they were typed, and nothing is copied to the card.
type view struct {
	User
	// stock is a folder in memory, for copies.
	stock string
}

// prepareView returns the folder of the credentials. The thread must have its own mounts.
func (u User) prepareView(c Command) (credentials string, err error) {
	defer unix.Umask(unix.Umask(0))
	v := view{User: u}
	if v.stock, err = os.MkdirTemp("/tmp", "lintel"); err != nil {
		return "", err
	}
	defer os.Remove(v.stock)
	if err := mountMemory(v.stock); err != nil {
		return "", err
	}
	defer unix.Unmount(v.stock, unix.MNT_DETACH) //nolint:errcheck // It goes with the process.

	if err := v.lendAll(slices.Concat(u.folders, c.Lend)); err != nil {
		return "", err
	}
	for name, content := range c.Credentials {
		if err := os.WriteFile(filepath.Join(v.stock, name), content, 0o444); err != nil {
			return "", err
		}
	}
	// This descriptor outlives exec, and is then the only way to the stock.
	stock, err := unix.Open(v.stock, unix.O_PATH, 0)
	return fmt.Sprint("/proc/self/fd/", stock), err
}

func mountMemory(folder string) error {
	return os.NewSyscallError("mount", unix.Mount("lintel", folder, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "mode=755"))
}

func (v view) lendAll(words []string) error {
	here, err := syscall.Getwd()
	if err != nil {
		here = "/"
	}
	loans := v.loans(here, words)
	// The originals are opened before any is covered.
	originals := make([]*os.File, len(loans))
	for i, l := range loans {
		if originals[i], err = os.OpenFile(l.path, unix.O_PATH|unix.O_NOFOLLOW, 0); err != nil {
			return err
		}
		defer originals[i].Close()
	}
	for i, l := range loans {
		if err := v.lend(l, originals[i]); err != nil {
			return fmt.Errorf("cannot lend %s to the user %s: %w; copy it to a folder that everyone may read", l.path, v.Name, err)
		}
	}
	return os.Chdir(here)
}

func (v view) lend(l loan, original *os.File) error {
	if info, err := original.Stat(); err != nil || !os.SameFile(info, l.info) {
		return errors.New("it has just been replaced")
	}
	source := fmt.Sprint("/proc/thread-self/fd/", original.Fd())
	switch {
	case l.path == l.barrier:
		return mountMemory(l.path)
	case l.info.Mode().Type() == fs.ModeSymlink:
		target := make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(int(original.Fd()), "", target)
		if err != nil {
			return err
		}
		return os.Symlink(string(target[:n]), l.path)
	case l.info.IsDir():
		if err := os.Mkdir(l.path, 0o755); err != nil || !v.owns(l.info) {
			return err
		}
	case l.barrier != "":
		if err := os.WriteFile(l.path, nil, 0o444); err != nil {
			return err
		}
	}
	if !v.mayRead(l.info) {
		var err error
		if source, err = v.readableCopy(source); err != nil {
			return err
		}
	}
	return unix.Mount(source, l.path, "", unix.MS_BIND, "")
}

func (v view) readableCopy(path string) (string, error) {
	original, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer original.Close()
	duplicate, err := os.CreateTemp(v.stock, "")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(duplicate, original)
	return duplicate.Name(), errors.Join(err, duplicate.Chmod(0o444), duplicate.Close())
}
