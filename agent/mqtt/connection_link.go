package mqtt

import (
	"context"

	paho "github.com/eclipse/paho.mqtt.golang"
)

const (
	// FleetRoot begins every topic by which the doors of a site keep in step.
	FleetRoot = "lintel-fleet/"
	// MaxFleetPayload is the size of the largest message there.
	MaxFleetPayload = 4<<20 + 1<<10
	// linkQueue is short, as a reader that falls behind should slow the broker down.
	linkQueue = 16
)

// Link is a session at QoS 0 beside the Publisher's, so that what crosses it
// never stands before an event. Its calls do not wait for the broker's answer,
// and one that fails ends the session.
type Link struct {
	c        *connection
	messages chan Message
}

// DialLink gives up when ctx ends; the link outlives ctx. It replaces
// any that has the same device and session.
func DialLink(ctx context.Context, o Options, session string) (*Link, error) {
	to, err := o.endpoint()
	if err != nil {
		return nil, err
	}
	l := &Link{messages: make(chan Message, linkQueue)}
	l.c, err = open(ctx, to, MaxFleetPayload, func(c *connection, options *paho.ClientOptions) {
		options.SetClientID("lintel-" + o.Device + "-" + session).SetWriteTimeout(ackTimeout).
			SetDefaultPublishHandler(func(_ paho.Client, m paho.Message) {
				select {
				case l.messages <- Message{Topic: m.Topic(), Payload: m.Payload(), Retained: m.Retained()}:
				case <-c.alive.Done():
				}
			})
	})
	if err != nil {
		return nil, explain(to, err)
	}
	return l, nil
}

// Publish sends a message. An empty one that is retained clears its topic.
func (l *Link) Publish(topic string, payload []byte, retain bool) {
	l.start(func() paho.Token { return l.c.client.Publish(topic, 0, retain, payload) })
}

// Subscribe has the broker replay what it retains, even if it has done so before.
func (l *Link) Subscribe(filter string) {
	l.start(func() paho.Token { return l.c.client.Subscribe(filter, 0, nil) })
}

// Unsubscribe ends a subscription.
func (l *Link) Unsubscribe(filter string) {
	l.start(func() paho.Token { return l.c.client.Unsubscribe(filter) })
}

func (l *Link) start(call func() paho.Token) {
	if l.c.alive.Err() != nil {
		return
	}
	if err := call().Error(); err != nil {
		l.c.abort(err)
	}
}

// Messages is never closed. A payload past MaxFleetPayload comes cut short.
func (l *Link) Messages() <-chan Message { return l.messages }

// Lost is closed when the session has ended.
func (l *Link) Lost() <-chan struct{} { return l.c.alive.Done() }

// Close frees the link.
func (l *Link) Close() { l.c.close() }
