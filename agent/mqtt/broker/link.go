package broker

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mochi-mqtt/server/v2/packets"
	"golang.org/x/time/rate"
)

const (
	signInTimeout  = 10 * time.Second
	maxSignInBytes = 16 << 10
	// A stranger is a connection that has yet to sign in.
	maxStrangers, maxStrangersOfAHost = 128, 16

	// A client must take each chunk in time. A full socket of a subscriber's makes
	// everyone wait; that of a Lintel, whose traffic has an outbox, nobody else.
	chunkBytes                         = 256 << 10
	subscriberPatience, lintelPatience = 250 * time.Millisecond, 30 * time.Second
)

// link is one connection, and what is known of whoever made it.
type link struct {
	net.Conn
	socket net.Conn // beneath any TLS
	reader io.Reader
	// signedIn gives up the stranger's place.
	signedIn func()
	// lintel is nil for a subscriber.
	lintel atomic.Pointer[lintel]
}

// lintel is the daemon, or another device.
type lintel struct {
	// device and digest are empty for the daemon.
	device, digest string
	outbox         *outbox
	allowance      *rate.Limiter
}

// accept stands in for mochi's listeners, which end at the first failed accept
// and cannot stop while a client has yet to sign in.
func (b *Broker) accept(ctx context.Context, listener net.Listener, clients *sync.WaitGroup) {
	waiting := strangers{of: map[string]int{}}
	for ctx.Err() == nil {
		conn, err := listener.Accept()
		if err != nil {
			time.Sleep(pause) // stopping, or out of descriptors for now
			continue
		}
		l := &link{Conn: conn, socket: conn}
		if secure, ok := conn.(*tls.Conn); ok {
			l.socket = secure.NetConn()
		}
		if l.signedIn = waiting.admit(conn.RemoteAddr().(*net.TCPAddr).IP.String()); l.signedIn == nil {
			l.Close()
			continue
		}
		clients.Go(func() {
			defer l.signedIn()
			defer l.Close()
			defer context.AfterFunc(ctx, func() { l.Close() })()
			// Signing in replaces this deadline. How a client left is of no interest.
			if _ = conn.SetDeadline(time.Now().Add(signInTimeout)); l.beginsSmall() {
				_ = b.server.EstablishConnection("tcp", l)
			}
		})
	}
}

// beginsSmall looks at the first packet's length, for which mochi would set
// megabytes aside before it knew who asked.
func (l *link) beginsSmall() bool {
	head := make([]byte, 5) // a type, and a length of up to four bytes
	if _, err := io.ReadFull(l.Conn, head); err != nil {
		return false
	}
	l.reader = io.MultiReader(bytes.NewReader(head), l.Conn)
	length, _, err := packets.DecodeLength(bytes.NewReader(head[1:]))
	return err == nil && length <= maxSignInBytes
}

func (l *link) Read(p []byte) (int, error) { return l.reader.Read(p) }

// Write hangs up on a client that has stopped reading.
func (l *link) Write(p []byte) (written int, err error) {
	patience := subscriberPatience
	if l.lintel.Load() != nil {
		patience = lintelPatience
	}
	for chunk := range slices.Chunk(p, chunkBytes) {
		_ = l.SetWriteDeadline(time.Now().Add(patience)) // if this fails, so does the write
		n, err := l.Conn.Write(chunk)
		if written += n; err != nil {
			l.Close()
			return written, err
		}
	}
	return written, nil
}

// SetDeadline is mochi's keep-alive, which must not prolong a write that is stuck.
func (l *link) SetDeadline(t time.Time) error { return l.SetReadDeadline(t) }

// Close does without TLS's goodbye, which can block.
func (l *link) Close() error { return l.socket.Close() }

type strangers struct {
	mu    sync.Mutex
	of    map[string]int
	total int
}

// admit returns what gives the place up, or nil if there is none.
func (s *strangers) admit(host string) (leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.total == maxStrangers || s.of[host] == maxStrangersOfAHost {
		return nil
	}
	s.total++
	s.of[host]++
	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.total--
		if s.of[host]--; s.of[host] == 0 {
			delete(s.of, host)
		}
	})
}
