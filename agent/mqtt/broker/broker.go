// Package broker is the MQTT broker that serves when no other is configured.
// Subscribers hear the daemon and the other Lintels that it has let in, and
// only those hear them.
package broker

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"syscall"
	"time"

	mochi "github.com/mochi-mqtt/server/v2"
	"golang.org/x/time/rate"

	"lintel/agent/mqtt"
	"lintel/secret"
)

// DefaultListen is where the broker listens unless told otherwise.
const DefaultListen = "127.0.0.1:1883"

const (
	// maxPacketBytes holds the fleet's largest message.
	maxPacketBytes = 4<<20 + 64<<10
	sessionExpiry  = 24 * time.Hour
	// stopGrace is how long a stop waits for the daemon's last messages.
	stopGrace = 2 * time.Second
	pause     = 10 * time.Millisecond
)

// Options configures the broker.
type Options struct {
	// Listen is host:port, by default DefaultListen. Port 0 takes a free one.
	Listen string
	// Plain does without TLS, which is otherwise spoken off loopback.
	Plain bool
	// Device is the daemon's name, which no other device may take.
	Device string
	// DataDir holds the passwords and the certificate.
	DataDir string
	// Discovery is needed if other devices are to sign in.
	Discovery Discovery
	Log       *slog.Logger
	// OnHealth is told when the fleet's records no longer fit, and nil at the stop, which empties the broker.
	OnHealth func(error)
}

// Discovery knows the topics that devices have outside lintel/, for Home Assistant.
type Discovery interface {
	// Holds reports whether topic may be some device's.
	Holds(topic string) bool
	// Branches returns how the topics of one device begin.
	Branches(device string) []string
}

func (o Options) address() string { return cmp.Or(o.Listen, DefaultListen) }

// Broker is an MQTT 3.1, 3.1.1 and 5 server that keeps nothing on disk.
type Broker struct {
	// The daemon has a listener of its own, on loopback, so that it needs no TLS and no crowd keeps it out.
	public, own net.Listener
	server      *mochi.Server
	policy      *policy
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
	certificate, err := o.Certificate()
	if err != nil {
		return nil, err
	}
	if o.Log = cmp.Or(o.Log, slog.Default()); o.OnHealth == nil {
		o.OnHealth = func(error) {}
	}
	b := &Broker{server: newServer()}
	b.policy = &policy{
		Options: o, server: b.server, subscriber: subscriber, keyholder: keyholder,
		publisher: Credentials{User: publisherUser, Password: secret.New(rand.Text())},
		records:   records{index: mochi.NewTopicsIndex(), onFull: o.OnHealth},
		warnings:  rate.NewLimiter(rate.Every(time.Minute), 10),
	}
	if err := b.server.AddHook(b.policy, nil); err != nil {
		return nil, err
	}
	if b.public, err = listen(o.address()); err != nil {
		return nil, err
	}
	if b.own, err = listen("127.0.0.1:0"); err != nil {
		return nil, errors.Join(err, b.public.Close())
	}
	if certificate != nil {
		b.public = tls.NewListener(b.public, &tls.Config{Certificates: []tls.Certificate{*certificate}})
	} else if !b.public.Addr().(*net.TCPAddr).IP.IsLoopback() {
		o.Log.Warn("broker.plain is set, so the embedded broker's passwords and events cross the network in clear", "address", b.Addr())
	}
	return b, nil
}

func listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("the embedded broker cannot start: %w; if that is your MQTT broker, use it with --mqtt mqtt://%s, or else give the embedded one another port with broker.listen in the configuration", err, address)
	} else if err != nil {
		return nil, fmt.Errorf("the embedded broker cannot start: %w; set broker.listen to an address of this machine, such as %s", err, DefaultListen)
	}
	return listener, nil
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
func (b *Broker) Addr() string { return b.public.Addr().String() }

// PublisherOptions gives the address, and the daemon's credentials.
// They last for this run, and are never stored. The caller adds the rest.
func (b *Broker) PublisherOptions() mqtt.Options {
	return mqtt.Options{URL: secret.New("mqtt://" + b.own.Addr().String()), User: b.policy.publisher.User, Password: b.policy.publisher.Password}
}

// Close releases the port of a broker that is not going to run.
func (b *Broker) Close() error { return errors.Join(b.public.Close(), b.own.Close()) }

// Run serves until ctx ends, and a moment longer if the daemon's publisher is
// still saying goodbye.
func (b *Broker) Run(ctx context.Context) error {
	if err := b.server.Serve(); err != nil {
		return errors.Join(err, b.Close())
	}
	serving, hangUp := context.WithCancel(context.Background())
	var clients sync.WaitGroup
	clients.Go(func() { b.accept(serving, b.public, &clients) })
	clients.Go(func() { b.accept(serving, b.own, &clients) })
	for ticks := time.Tick(time.Second); ctx.Err() == nil; {
		select {
		case <-ticks:
			b.policy.endRevoked()
		case <-ctx.Done():
		}
	}
	for deadline := time.Now().Add(stopGrace); b.busy() && time.Now().Before(deadline); {
		time.Sleep(pause)
	}
	hangUp()
	err := b.Close()
	clients.Wait()
	b.policy.writers.Wait()
	b.policy.OnHealth(nil)
	return errors.Join(err, b.server.Close())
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
