package update

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

const (
	// socketFile is where systemd listens for the updater. It starts one for each
	// connection, which carries a bundle one way and a Progress the other.
	socketFile = "socket"
	// patience is how long a sender may send nothing.
	patience = time.Minute
)

// ErrNotInstalled means that there is no updater to hand a bundle to.
var ErrNotInstalled = errors.New("only a Lintel that runs as the system service takes bundles; update this one in the way that it was installed")

// Refusal is the updater's no to a bundle.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Submit hands a bundle to the updater, and returns once it is on trial.
func (h Home) Submit(ctx context.Context, bundle io.Reader) (p Progress, err error) {
	if h.Dir == "" {
		return p, ErrNotInstalled
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: h.path(socketFile)})
	if errors.Is(err, os.ErrPermission) {
		return p, errors.New("only root may update Lintel; put sudo before the command")
	} else if err != nil {
		return p, fmt.Errorf("the updater cannot be reached: %w; start it with `sudo systemctl start lintel-update.socket`", err)
	}
	defer conn.Close()
	// The daemon is stopped for the trial just as the answer comes, and should still pass it on.
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now().Add(time.Second)) })()

	// An updater that refuses stops reading, so only the bundle's own errors count.
	source := &watchedReader{Reader: bundle}
	_, _ = io.Copy(conn, source)
	_ = conn.CloseWrite()
	err = json.NewDecoder(conn).Decode(&p)
	switch {
	case p.Stage == OnTrial:
		return p, nil
	case source.err != nil:
		return p, fmt.Errorf("reading the bundle: %w", source.err)
	case err != nil:
		return p, cmp.Or(ctx.Err(), errors.New("the updater ended without an answer; see `journalctl -u 'lintel-update*'`"))
	}
	return p, Refusal(p.Reason)
}

// watchedReader remembers a failure to read.
type watchedReader struct {
	io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

// Serve is the updater's end of a connection.
func (u *Updater) Serve(ctx context.Context, conn *net.UnixConn) error {
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	return u.Install(ctx, impatientReader{conn}, func(p Progress) {
		_ = json.NewEncoder(conn).Encode(p) // The sender may have gone, and can read the state.
		// systemd keeps its own end open, so closing would not stop the sender.
		_ = conn.CloseRead()
		_ = conn.CloseWrite()
	})
}

type impatientReader struct{ net.Conn }

func (r impatientReader) Read(p []byte) (int, error) {
	_ = r.SetReadDeadline(time.Now().Add(patience))
	return r.Conn.Read(p)
}
