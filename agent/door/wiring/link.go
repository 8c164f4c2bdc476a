package wiring

import (
	"context"
	"errors"
	"sync"

	"lintel/agent/mqtt"
)

// Link is the way to MQTT for relays and doorbells. They outlive the connection,
// which a reload replaces. Its zero value has none yet.
type Link struct {
	mu      sync.Mutex
	current *session
	// attached is closed when a session begins.
	attached chan struct{}
}

type session struct {
	context.Context
	*mqtt.Publisher
	// embedded is set if the broker is Lintel's own, which passes nothing on to a relay.
	embedded bool
}

// Attach makes p the connection until ctx ends.
func (l *Link) Attach(ctx context.Context, p *mqtt.Publisher, embedded bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.attached != nil {
		close(l.attached)
	}
	l.current, l.attached = &session{ctx, p, embedded}, nil
}

// session returns the present one, or nil, and a channel that is closed at the next.
func (l *Link) session() (*session, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.attached == nil {
		l.attached = make(chan struct{})
	}
	if l.current == nil || l.current.Err() != nil {
		return nil, l.attached
	}
	return l.current, l.attached
}

// Send publishes at once or never.
func (l *Link) Send(ctx context.Context, topic string, payload []byte) error {
	switch s, _ := l.session(); {
	case s == nil:
		return mqtt.ErrNotConnected
	case s.embedded:
		return errors.New("a relay with a topic needs the broker that it is connected to; set mqtt.url, or give the relay's url")
	default:
		return s.Send(ctx, topic, payload)
	}
}

// Listen passes on the new messages that match filter, until ctx ends. A
// retained one is not new: every reconnection would replay it as a press.
func (l *Link) Listen(ctx context.Context, filter string, heard func(payload []byte)) {
	for ctx.Err() == nil {
		s, next := l.session()
		if s != nil {
			both, cancel := context.WithCancel(ctx)
			stop := context.AfterFunc(s, cancel)
			s.Listen(both, filter, func(m mqtt.Message) { heard(m.Payload) })
			stop()
			cancel()
		}
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
}
