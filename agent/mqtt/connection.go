package mqtt

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/url"
	"sync"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
)

const (
	connectTimeout = 5 * time.Second
	ackTimeout     = 10 * time.Second
	writeTimeout   = 2 * time.Second
	keepAlive      = 15 * time.Second
	// disconnectMillis is how long paho may take to say goodbye.
	disconnectMillis = 250
	mqtt311          = 4
)

var errNoAnswer = errors.New("no answer in time")

// connection is one MQTT session. Each has a paho client of its own that never
// reconnects, because paho would send its unacknowledged events again on their
// live topics, however late.
type connection struct {
	client paho.Client
	// alive ends, with the cause, when the connection is lost or aborted.
	alive context.Context
	abort context.CancelCauseFunc
	// reset is done when the socket has been closed after the end of alive.
	reset chan struct{}
	// granted is the broker's answer to each filter. Only serve uses it.
	granted map[string]bool
}

// connect opens the session of a device's events.
func connect(ctx context.Context, to endpoint, device string) (*connection, error) {
	return open(ctx, to, maxPayload, func(_ *connection, options *paho.ClientOptions) {
		// With a steady id a new session replaces a dead one, whose will would
		// otherwise come later and mark a running device offline.
		options.SetClientID("lintel-"+device).SetWill(StatusTopic(device), Offline, 1, true).SetWriteTimeout(writeTimeout).
			// paho would never acknowledge a message that crosses an unsubscription.
			SetDefaultPublishHandler(func(paho.Client, paho.Message) {})
	})
}

// open gives up when ctx ends; the connection that it returns outlives ctx.
func open(ctx context.Context, to endpoint, maxPayload uint64, set func(*connection, *paho.ClientOptions)) (*connection, error) {
	socket, err := dial(ctx, to)
	if err != nil {
		return nil, err
	}
	c := &connection{reset: make(chan struct{}), granted: map[string]bool{}}
	c.alive, c.abort = context.WithCancelCause(context.Background())
	context.AfterFunc(c.alive, func() {
		discard(socket)
		close(c.reset)
	})
	defer context.AfterFunc(ctx, func() { c.abort(ctx.Err()) })()

	options := optionsOver(clip(socket, maxPayload), to).SetKeepAlive(keepAlive).SetPingTimeout(ackTimeout).
		SetConnectionLostHandler(func(_ paho.Client, err error) { c.abort(err) })
	set(c, options)
	c.client = paho.NewClient(options)

	token := c.client.Connect()
	token.Wait() // bounded by connectTimeout, and by the closing of the socket
	if err := token.Error(); err != nil {
		c.abort(err)
		<-c.reset
		return nil, err
	}
	return c, nil
}

// optionsOver are for one clean session, on a socket that is already open.
func optionsOver(socket net.Conn, to endpoint) *paho.ClientOptions {
	options := paho.NewClientOptions().
		SetCustomOpenConnectionFn(func(*url.URL, paho.ClientOptions) (net.Conn, error) { return socket, nil }).
		SetProtocolVersion(mqtt311).SetCleanSession(true).SetAutoReconnect(false).SetConnectTimeout(connectTimeout).
		SetUsername(to.user).SetPassword(to.password.Reveal())
	options.Servers, options.Logger = []*url.URL{to.url}, slog.New(slog.DiscardHandler)
	return options
}

func dial(ctx context.Context, to endpoint) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: connectTimeout}
	switch {
	case to.websocket():
		return paho.NewWebsocket(to.url.String(), to.tls, connectTimeout, nil, nil)
	case to.tls != nil:
		return (&tls.Dialer{NetDialer: dialer, Config: to.tls}).DialContext(ctx, "tcp", to.url.Host)
	}
	return dialer.DialContext(ctx, "tcp", to.url.Host)
}

// discard closes a socket and drops what it has not sent. After a plain close
// the kernel would go on trying, and might deliver a match minutes late.
func discard(socket net.Conn) {
	switch s := socket.(type) {
	case interface{ NetConn() net.Conn }:
		discard(s.NetConn())
	case *net.TCPConn:
		_ = s.SetLinger(0) // fails only if the socket is closed already
	}
	_ = socket.Close()
}

// wait waits for the broker's answer, while ctx and the connection last.
func (c *connection) wait(ctx context.Context, token paho.Token) error {
	select {
	case <-token.Done():
	case <-c.alive.Done():
	case <-ctx.Done():
	}
	select {
	case <-token.Done():
		return token.Error()
	default:
		return errNoAnswer
	}
}

// await waits for the broker's acknowledgement, and aborts the connection if
// it has not come by the deadline.
func (c *connection) await(token paho.Token, deadline time.Time) bool {
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	err := c.wait(ctx, token)
	if err != nil {
		c.abort(err)
	}
	return err == nil
}

func (c *connection) setStatus(device, status string) bool {
	return c.await(c.client.Publish(StatusTopic(device), 1, true, status), time.Now().Add(ackTimeout))
}

// close says goodbye if the connection is still alive, and frees it.
func (c *connection) close() {
	if c.alive.Err() != nil {
		<-c.reset // a goodbye would cancel the last will
	}
	c.client.Disconnect(disconnectMillis)
	c.abort(net.ErrClosed)
	<-c.reset
}

// abortAfter aborts the connection a while after ctx has ended, unless the
// function that it returns is called first.
func (c *connection) abortAfter(ctx context.Context, grace time.Duration) (cancel func()) {
	cancelled := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case <-ctx.Done():
		case <-cancelled:
		}
		select {
		case <-time.After(grace):
			c.abort(errNoAnswer)
		case <-cancelled:
		}
	})
	return func() {
		close(cancelled)
		watcher.Wait()
	}
}
