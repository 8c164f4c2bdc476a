package api

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	stdlog "log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"lintel/agent/auth"
)

const maxRequest = 16 << 20

type route interface {
	register(*http.ServeMux, *Service)
}

// Both ends are this program, so requests travel as gob, which unlike JSON
// carries embeddings.
func (op Operation[In, Out]) register(mux *http.ServeMux, s *Service) {
	mux.HandleFunc("POST /"+op.name, func(w http.ResponseWriter, r *http.Request) {
		var in In
		if !readRequest(w, r, &in) {
			return
		}
		out, err := op.Do(r.Context(), s, in)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		_ = gob.NewEncoder(w).Encode(out) // the caller has gone, and will know
	})
}

func readRequest(w http.ResponseWriter, r *http.Request, in any) bool {
	err := gob.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest)).Decode(in)
	if err != nil {
		http.Error(w, "the daemon cannot read the request; restart it if it is another version: "+err.Error(), http.StatusBadRequest)
	}
	return err == nil
}

// Handler answers the operations.
func (s *Service) Handler() http.Handler {
	mux := http.NewServeMux()
	for _, r := range routes {
		r.register(mux, s)
	}
	mux.HandleFunc("POST /events", s.streamEvents)
	mux.HandleFunc("POST /backup", s.streamBackup)
	return mux
}

// Listen opens the socket in dir. The caller must hold the folder.
func Listen(dir string) (net.Listener, error) {
	var listener net.Listener
	err := atSocket(dir, func(path string) error {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
		if err != nil {
			return fmt.Errorf("opening the socket in %s: %w", dir, err)
		}
		socket.SetUnlinkOnClose(false) // the path dies with this call
		listener = socket
		return os.Chmod(path, 0o600)
	})
	if err != nil {
		return listenSpare(dir, err)
	}
	return listener, nil
}

// atSocket lends use a short path to the socket, since an address holds only 108 bytes.
func atSocket(dir string, use func(path string) error) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/lintel.sock", folder.Fd()))
}

// Serve answers on listener until ctx ends.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    64 << 10,
		// Uploads that wait their turn must not fill the window that a connection's streams share.
		HTTP2:       &http.HTTP2Config{MaxConcurrentStreams: 60, MaxReceiveBufferPerStream: 64 << 10, MaxReceiveBufferPerConnection: 61 * 64 << 10},
		ErrorLog:    stdlog.New(serverLog{log}, "", 0),
		ConnContext: withPeer,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close()
	}
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// serverLog takes net/http's complaints. Most are of browsers that balk at the
// certificate, but a handler's panic is a fault of Lintel's.
type serverLog struct{ log *slog.Logger }

func (s serverLog) Write(line []byte) (int, error) {
	text, level := strings.TrimSpace(string(line)), slog.LevelDebug
	if strings.Contains(text, ": panic serving ") {
		level = slog.LevelError
	}
	s.log.Log(context.Background(), level, "the HTTP server reports", "error", text)
	return len(line), nil
}

// withPeer makes the user at the other end of the socket the caller. The
// socket's mode admits only those who could open the folder themselves.
func withPeer(ctx context.Context, conn net.Conn) context.Context {
	if uid, ok := peerUser(conn); ok {
		return auth.With(ctx, auth.AtMachine(int(uid)))
	}
	return ctx
}

// peerUser is the user at the other end of a Unix socket.
func peerUser(conn net.Conn) (uid uint32, known bool) {
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		return 0, false
	}
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
				uid, known = peer.Uid, true
			}
		})
	}
	return uid, known
}
