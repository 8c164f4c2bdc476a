package update

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

const (
	maxUnpacked = 768 << 20
	maxEntries  = 256

	// The places in a release, as in a package's prefix.
	program        = "bin/lintel"
	captureProgram = "bin/lintel-capture"
	libraries      = "lib/lintel"
	homeLink       = libraries + "/updates"
)

// unpack writes a gzipped tar's files below root. It takes no owner or mode from it.
func unpack(archive io.Reader, root *os.Root) error {
	plain, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	entries, room := tar.NewReader(plain), int64(maxUnpacked)
	for range maxEntries + 1 {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return checkComplete(root)
		} else if err != nil {
			return err
		}
		switch name := entry.Name; {
		case entry.Typeflag == tar.TypeDir:
			continue
		case entry.Typeflag != tar.TypeReg:
			return fmt.Errorf("%q is a link or a device, and only files are allowed", name)
		case !fs.ValidPath(name) || path.Dir(name) != "bin" && !strings.HasPrefix(name, libraries+"/"):
			return fmt.Errorf("%q is not a path in bin or %s", name, libraries)
		case entry.Size > room:
			return fmt.Errorf("its files take more than %d MB", maxUnpacked>>20)
		}
		room -= entry.Size
		if err := writeFile(root, entry.Name, entries); err != nil {
			return err
		}
	}
	return fmt.Errorf("it has more than %d entries", maxEntries)
}

func writeFile(root *os.Root, name string, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if path.Dir(name) == "bin" {
		mode = 0o755
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func checkComplete(root *os.Root) error {
	for _, name := range []string{program, captureProgram} {
		if _, err := root.Stat(name); err != nil {
			return fmt.Errorf("it has no %s", name)
		}
	}
	return nil
}
