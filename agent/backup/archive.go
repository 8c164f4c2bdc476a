package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lintel/store"
)

// An archive begins with its manifest. The data folder follows, under dataFolder.
const (
	manifestFile = "lintel-backup.json"
	dataFolder   = "data/"
	maxManifest  = 2 << 20
	// version is that of this layout.
	version = 1
)

// Manifest describes a backup.
type Manifest struct {
	Version int `json:"version"`
	// Format is that of the data.
	Format  int       `json:"format"`
	Release string    `json:"release"`
	Device  string    `json:"device"`
	Time    time.Time `json:"time"`
	People  int       `json:"people"`
	// Configuration is the file's text.
	Configuration []byte `json:"configuration,omitempty"`
}

// Pack completes and writes the manifest, and then the files that each source hands over.
func Pack(w io.Writer, m *Manifest, sources ...func(store.Copier) error) error {
	archive := tar.NewWriter(w)
	add := func(name string, size int64, content io.WriterTo) error {
		err := archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: m.Time})
		if err == nil {
			_, err = content.WriteTo(archive)
		}
		return err
	}
	m.Version, m.Format = version, store.Format
	text, err := json.Marshal(m)
	if err == nil {
		err = add(manifestFile, int64(len(text)), bytes.NewReader(text))
	}
	for i := 0; i < len(sources) && err == nil; i++ {
		err = sources[i](func(name string, size int64, content io.WriterTo) error { return add(dataFolder+name, size, content) })
	}
	if err != nil {
		return err
	}
	return archive.Close()
}

// OtherFiles is the source of what a data folder holds beside the store, such as passwords and models.
// It leaves out the paths named, and backups.
func OtherFiles(dir string, leaveOut ...string) func(store.Copier) error {
	return func(take store.Copier) error {
		return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || name == "." {
				return err
			}
			path := filepath.Join(dir, name)
			// Hidden files are halfway to being written.
			switch unwanted := store.Owns(name) || name == "lost+found" || entry.Name()[0] == '.' || isAmong(path, leaveOut); {
			case unwanted && entry.IsDir():
				return fs.SkipDir
			case unwanted || !entry.Type().IsRegular():
				return nil
			}
			return copyFile(path, name, take)
		})
	}
}

func isAmong(path string, others []string) bool {
	info, _ := os.Stat(path)
	for _, other := range others {
		if otherInfo, err := os.Stat(other); err == nil && os.SameFile(info, otherInfo) {
			return true
		}
	}
	return false
}

func copyFile(path, name string, take store.Copier) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	// An empty file is a flag that is not set, and must not end a lockdown where it is restored.
	if content := bufio.NewReader(io.LimitReader(file, info.Size())); info.Size() > 0 && !IsEncrypted(content) {
		return take(name, info.Size(), content)
	}
	return nil
}

// Unpack hands put each file of the data folder, and reads r to its end.
func Unpack(r io.Reader, put func(name string, content io.Reader) error) (m Manifest, _ error) {
	archive := tar.NewReader(r)
	header, err := archive.Next()
	if err != nil || header.Name != manifestFile || json.NewDecoder(io.LimitReader(archive, maxManifest)).Decode(&m) != nil {
		return m, ErrNotBackup
	}
	if m.Version > version || m.Format > store.Format {
		return m, fmt.Errorf("the backup was %w (%.40q); upgrade Lintel here first", store.ErrNewer, m.Release)
	}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, r)
			return m, err
		} else if err != nil {
			return m, ErrDamaged
		}
		name, ok := strings.CutPrefix(header.Name, dataFolder)
		if !ok || header.Typeflag != tar.TypeReg || !fs.ValidPath(name) || name == "." {
			return m, fmt.Errorf("%w: it holds %.100q", ErrNotBackup, header.Name)
		}
		if err := put(name, archive); errors.Is(err, io.ErrUnexpectedEOF) {
			return m, ErrDamaged
		} else if err != nil {
			return m, err
		}
	}
}
