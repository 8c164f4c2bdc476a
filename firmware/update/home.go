package update

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// Home is root's folder of bundles, as one program sees it.
type Home struct {
	// Dir is empty unless the program is the system service's.
	Dir string
	// bundle is the version of the bundle that the program came in. It is empty for the package's.
	bundle string
}

const versionsFolder = "versions"

// Here finds the home by a link that the package and every unpacked bundle have.
func Here() Home {
	self, err := os.Executable()
	if err != nil {
		return Home{}
	}
	return homeOf(filepath.Dir(filepath.Dir(self)))
}

func homeOf(prefix string) (h Home) {
	dir, err := filepath.EvalSymlinks(filepath.Join(prefix, homeLink))
	if err != nil {
		return h
	}
	if h.Dir = dir; filepath.Dir(prefix) == h.path(versionsFolder) {
		h.bundle = filepath.Base(prefix)
	}
	return h
}

func (h Home) path(names ...string) string { return filepath.Join(h.Dir, filepath.Join(names...)) }

// Progress tells of the latest update.
func (h Home) Progress() Progress { return h.state().Progress }

// HandOver replaces the package's program with a bundle's, if that is newer, and
// then does not return. A version on trial counts unless onlyKept is set.
func (h Home) HandOver(version string, args []string, onlyKept bool) error {
	if h.Dir == "" || h.bundle != "" {
		return nil
	}
	chosen := h.choose(Running(version), onlyKept)
	if chosen == "" {
		return nil
	}
	file := h.path(versionsFolder, chosen, program)
	err := checkGuarded(file)
	if err == nil {
		err = syscall.Exec(file, args, os.Environ())
	}
	return fmt.Errorf("the installed update %s cannot be run, so %s runs: %w", chosen, version, err)
}

// choose names the bundle that should run in the place of the package, if any.
func (h Home) choose(packaged Release, onlyKept bool) string {
	s := h.state()
	r := s.Kept
	if s.Stage == OnTrial && !onlyKept {
		r = Release{s.Version, packaged.System, packaged.Arch}
	}
	// A kept one ceases to fit when the distribution is upgraded.
	if r.Replaces(packaged) != nil {
		return ""
	}
	return r.Version
}

// sync flushes the file system that holds the home.
func (h Home) sync() error {
	dir, err := os.Open(h.Dir)
	if err != nil {
		return err
	}
	return errors.Join(unix.Syncfs(int(dir.Fd())), dir.Close())
}
