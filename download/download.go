// Package download fetches files that are pinned by commit and hash.
package download

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
)

// DefaultMirror is where the files' authors publish them.
const DefaultMirror = "https://raw.githubusercontent.com/"

// File names one exact file.
type File struct {
	// Path is <owner>/<repo>/<commit>/<path>.
	Path, SHA256 string
	Size         int64
}

// Progress is called as a transfer starts. What it returns is given the bytes
// as they arrive, and is closed when the transfer ends.
type Progress func(name string, size int64) io.WriteCloser

// Fetcher keeps checked copies of files in a folder.
type Fetcher struct {
	Dir string
	// Mirror is a folder or an HTTP address; empty means DefaultMirror.
	Mirror string
	// Progress may be nil.
	Progress Progress
	// Patience is how long a server may send nothing; zero means 30 seconds.
	Patience time.Duration
}

// Get returns the path of a checked copy of file, fetching it if it is absent
// or damaged. A copy appears whole or not at all, so several processes may
// share the folder.
func (f Fetcher) Get(ctx context.Context, file File) (string, error) {
	if !filepath.IsLocal(file.Path) {
		return "", fmt.Errorf("%q is not a path inside the mirror", file.Path)
	}
	local := filepath.Join(f.Dir, file.Path)
	if file.Check(local) == nil {
		return local, nil
	}
	if err := os.MkdirAll(filepath.Dir(local), 0o755); err != nil {
		return "", fmt.Errorf("make the download folder: %w", err)
	}
	pending, err := renameio.NewPendingFile(local, renameio.WithPermissions(0o644), renameio.WithTempDir(filepath.Dir(local)))
	if err != nil {
		return "", fmt.Errorf("write to the download folder: %w", err)
	}
	defer pending.Cleanup() //nolint:errcheck // only a temporary file is left
	source, err := f.source(file)
	if err != nil {
		return "", err
	}
	if err := f.transfer(ctx, pending, source, file); err != nil {
		return "", fmt.Errorf("cannot get %s from %s: %w; without a network, set LINTEL_MIRROR to a folder or address that holds %s",
			path.Base(file.Path), source.Redacted(), err, file.Path)
	}
	return local, pending.CloseAtomicallyReplace()
}

// Check reports whether the file at local is this one.
func (file File) Check(local string) error {
	r, err := os.Open(local)
	if err != nil {
		return err
	}
	defer r.Close()
	return file.copy(io.Discard, r)
}

func (file File) copy(w io.Writer, r io.Reader) error {
	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(w, hash), io.LimitReader(r, file.Size+1)); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != file.SHA256 {
		return fmt.Errorf("its sha256 is %s, not %s", got, file.SHA256)
	}
	return nil
}

func (f Fetcher) source(file File) (*url.URL, error) {
	mirror := cmp.Or(f.Mirror, DefaultMirror)
	if !strings.Contains(mirror, "://") {
		dir, err := filepath.Abs(mirror)
		return &url.URL{Scheme: "file", Path: filepath.Join(dir, file.Path)}, err
	}
	base, err := url.Parse(mirror)
	if err != nil { // Its text would show any password.
		return nil, errors.New("LINTEL_MIRROR is neither a folder nor a valid address")
	}
	return base.JoinPath(file.Path), nil
}

func (f Fetcher) transfer(ctx context.Context, w io.Writer, source *url.URL, file File) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	patience := cmp.Or(f.Patience, 30*time.Second)
	stall := time.AfterFunc(patience, func() { cancel(fmt.Errorf("nothing arrived for %s", patience)) })
	defer stall.Stop()

	body, err := Open(ctx, source)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer body.Close()
	if f.Progress != nil {
		bar := f.Progress(path.Base(file.Path), file.Size)
		defer bar.Close()
		w = io.MultiWriter(w, bar)
	}
	if err := file.copy(io.MultiWriter(w, watchdog{stall, patience}), body); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// Open reads a file: or an HTTP address, and checks nothing.
func Open(ctx context.Context, source *url.URL) (io.ReadCloser, error) {
	if source.Scheme == "file" {
		return os.Open(source.Path)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Close = true // A daemon fetches once, so an idle connection is only a leak.
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err) // The wrapper repeats the address.
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	return response.Body, nil
}

// watchdog puts a timer off for as long as bytes are written to it.
type watchdog struct {
	timer *time.Timer
	delay time.Duration
}

func (w watchdog) Write(p []byte) (int, error) {
	w.timer.Reset(w.delay)
	return len(p), nil
}
