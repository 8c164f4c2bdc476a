// Package broker is the MQTT broker that serves when no other is configured.
// Clients hear the daemon alone, and it alone hears them.
package broker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"syscall"
	"time"

	mochi "github.com/mochi-mqtt/server/v2"

	"lintel/agent/mqtt"
	"lintel/secret"
)

// DefaultListen is where the broker listens unless told otherwise.
const DefaultListen = "127.0.0.1:1883"

const (
	maxPacketBytes = 1 << 20
	sessionExpiry  = 24 * time.Hour
	signInTimeout  = 10 * time.Second
	writeTimeout   = 250 * time.Millisecond
	// stopGrace is how long a stop waits for the daemon's last messages.
	stopGrace = 2 * time.Second
	pause     = 10 * time.Millisecond
)

// Options configures the broker.
type Options struct {
	// Listen is host:port, by default DefaultListen. Port 0 takes a free one.
	Listen string
	// DataDir holds the clients' passwords.
	DataDir string
	Log     *slog.Logger
}

// Broker is an MQTT 3.1, 3.1.1 and 5 server that keeps nothing on disk.
type Broker struct {
	listener net.Listener
	server   *mochi.Server
	policy   *policy
}

// New binds the port. Run or Close releases it.
func New(o Options) (*Broker, error) {
	subscriber, err := SubscriberCredentials(o.DataDir)
	if err != nil {
		return nil, err
	}
	keyholder, err := KeyholderCredentials(o.DataDir)
	if err != nil {
		return nil, err
	}
	b := &Broker{server: newServer()}
	b.policy = &policy{
		server: b.server, log: cmp.Or(o.Log, slog.Default()), subscriber: subscriber, keyholder: keyholder,
		publisher: Credentials{User: publisherUser, Password: secret.New(rand.Text())},
	}
	if err := b.server.AddHook(b.policy, nil); err != nil {
		return nil, err
	}
	address := cmp.Or(o.Listen, DefaultListen)
	b.listener, err = net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("the embedded broker cannot start: %w; if that is your MQTT broker, use it with --mqtt mqtt://%s, or else give the embedded one another port with broker.listen in the configuration", err, address)
	} else if err != nil {
		return nil, fmt.Errorf("the embedded broker cannot start: %w; set broker.listen to an address of this machine, such as %s", err, DefaultListen)
	}
	if !b.listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		b.policy.log.Warn("the embedded broker has no TLS, so its password and events cross the network in clear", "address", b.Addr())
	}
	return b, nil
}

func newServer() *mochi.Server {
	limits := mochi.NewDefaultServerCapabilities()
	limits.MaximumPacketSize = maxPacketBytes
	limits.MaximumSessionExpiryInterval = uint32(sessionExpiry.Seconds())
	limits.MaximumMessageExpiryInterval = 0 // or the retained status would vanish after a day
	return mochi.New(&mochi.Options{
		Capabilities: limits,
		// mochi logs whole packets, with their passwords and names.
		Logger: slog.New(slog.DiscardHandler),
		// Each refresh of $SYS stops the world, to count memory.
		SysTopicResendInterval: int64(time.Hour.Seconds()),
	})
}

// Addr is the host and port that the broker listens on.
func (b *Broker) Addr() string { return b.listener.Addr().String() }

// PublisherOptions gives the address, and the daemon's credentials.
// They last for this run, and are never stored. The caller adds the rest.
func (b *Broker) PublisherOptions() mqtt.Options {
	return mqtt.Options{URL: secret.New("mqtt://" + b.Addr()), User: b.policy.publisher.User, Password: b.policy.publisher.Password}
}

// Close releases the port of a broker that is not going to run.
func (b *Broker) Close() error { return b.listener.Close() }

// Run serves until ctx ends, and a moment longer if the daemon's publisher is
// still saying goodbye.
func (b *Broker) Run(ctx context.Context) error {
	if err := b.server.Serve(); err != nil {
		return errors.Join(err, b.Close())
	}
	serving, hangUp := context.WithCancel(context.Background())
	var clients sync.WaitGroup
	clients.Go(func() { b.accept(serving, &clients) })

	<-ctx.Done()
	for deadline := time.Now().Add(stopGrace); b.busy() && time.Now().Before(deadline); {
		time.Sleep(pause)
	}
	hangUp()
	err := b.Close()
	clients.Wait()
	return errors.Join(err, b.server.Close())
}

// accept stands in for mochi's listeners, which end at the first failed accept
// and cannot stop while a client has yet to sign in.
func (b *Broker) accept(ctx context.Context, clients *sync.WaitGroup) {
	for ctx.Err() == nil {
		conn, err := b.listener.Accept()
		if err != nil {
			time.Sleep(pause) // stopping, or out of descriptors for now
			continue
		}
		clients.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			// Signing in replaces this deadline. How a client left is of no interest.
			_ = conn.SetDeadline(time.Now().Add(signInTimeout))
			_ = b.server.EstablishConnection("tcp", impatientConn{conn})
		})
	}
}

// impatientConn hangs up on a client that has stopped reading. Once its socket
// is full, mochi would make the daemon and every other subscriber wait for it.
type impatientConn struct{ net.Conn }

func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(writeTimeout)) // if this fails, so does the write
	n, err := c.Conn.Write(p)
	if err != nil {
		c.Close()
	}
	return n, err
}

// busy reports whether the daemon is connected, or a message is on its way to
// a client that is.
func (b *Broker) busy() bool {
	for _, client := range b.server.Clients.GetAll() {
		if !client.Closed() && (isPublisher(client) || client.State.Inflight.Len() > 0) {
			return true
		}
	}
	return false
}
