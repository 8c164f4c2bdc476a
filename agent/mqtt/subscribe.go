package mqtt

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
)

const (
	// queueLength is how many messages may wait for a subscriber. More are dropped.
	queueLength = 64
	// maxPayload is the size of the largest message that is passed on.
	maxPayload = 16 << 10
	// refusedCode is a broker's no to a subscription.
	refusedCode = 0x80
)

// Message is one that the broker has passed on.
type Message struct {
	Topic   string
	Payload []byte
	// Retained marks an old message that the broker has replayed.
	Retained bool
	// At is when it came.
	At time.Time
}

// Subscribe queues the messages that match filter, over every connection until
// cancel is called. A reader that falls behind loses messages, and holds nobody
// up. Anything that acts on a message is safer with Listen.
func (p *Publisher) Subscribe(filter string) (messages <-chan Message, cancel func()) {
	queue := make(chan Message, queueLength)
	p.inbox.edit(func() { p.inbox.queues[queue] = filter })
	return queue, func() { p.inbox.edit(func() { delete(p.inbox.queues, queue) }) }
}

// Listen calls fn with each new message that matches filter, until ctx ends.
// It drops those that are retained, or have waited for more than a second.
func (p *Publisher) Listen(ctx context.Context, filter string, fn func(Message)) {
	messages, cancel := p.Subscribe(filter)
	defer cancel()
	for {
		select {
		case m := <-messages:
			if !m.Retained && time.Since(m.At) <= time.Second {
				fn(m)
			}
		case <-ctx.Done():
			return
		}
	}
}

// Replay has the broker send again what it retains under a filter that is
// subscribed to, and returns once that is queued. It is the only way to learn
// that a new message was retained: MQTT 3 marks none but replays.
func (p *Publisher) Replay(ctx context.Context, filter, echoTopic string) error {
	c := p.session.Load()
	if c == nil {
		return ErrNotConnected
	}
	// A broker sends in order, so the echo of a later message marks the end.
	word := rand.Text()
	echoed, heard := context.WithCancel(ctx)
	defer heard()
	for _, token := range []paho.Token{
		c.client.Subscribe(filter, 1, p.inbox.handler(filter)),
		c.client.Subscribe(echoTopic, 1, func(_ paho.Client, m paho.Message) {
			if string(m.Payload()) == word {
				heard()
			}
		}),
	} {
		if err := c.wait(ctx, token); err != nil {
			return err
		}
	}
	c.client.Publish(echoTopic, 1, false, word)
	<-echoed.Done()
	return ctx.Err()
}

// inbox is the subscriptions, which outlive connections.
type inbox struct {
	changed signal
	mu      sync.Mutex
	queues  map[chan Message]string // to their filters
}

func (in *inbox) edit(change func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	change()
	in.changed.raise()
}

func (in *inbox) filters() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Compact(slices.Sorted(maps.Values(in.queues)))
}

// handler only enqueues, as paho reads nothing more until it returns.
func (in *inbox) handler(filter string) paho.MessageHandler {
	return func(_ paho.Client, m paho.Message) {
		if len(m.Payload()) > maxPayload {
			return
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		for queue, wanted := range in.queues {
			if wanted == filter {
				select {
				case queue <- Message{m.Topic(), m.Payload(), m.Retained(), time.Now()}:
				default:
				}
			}
		}
	}
}

// renew brings a connection's subscriptions up to date, and returns a refusal
// if one stands. Any other failure ends the connection.
func (in *inbox) renew(c *connection) (refusal error) {
	wanted := in.filters()
	for filter := range c.granted {
		if !slices.Contains(wanted, filter) {
			c.await(c.client.Unsubscribe(filter), time.Now().Add(ackTimeout))
			delete(c.granted, filter)
		}
	}
	for _, filter := range wanted {
		if _, asked := c.granted[filter]; !asked {
			token := c.client.Subscribe(filter, 1, in.handler(filter))
			if !c.await(token, time.Now().Add(ackTimeout)) {
				return nil
			}
			c.granted[filter] = token.(*paho.SubscribeToken).Result()[filter] < refusedCode
		}
		if !c.granted[filter] {
			refusal = fmt.Errorf("%w %s; let this user read that topic", errRefused, filter)
		}
	}
	return refusal
}

// signal wakes one goroutine, however often it is raised meanwhile.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
