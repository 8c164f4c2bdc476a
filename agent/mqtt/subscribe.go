package mqtt

import (
	"context"
	"crypto/rand"
	"errors"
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

	filter string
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

// IsRetained asks the broker whether it retains anything on the topic of a
// message that has just come, as MQTT 3 marks none but replays. If it does, the
// subscription gets that replay too.
func (p *Publisher) IsRetained(ctx context.Context, m Message) (bool, error) {
	c := p.session.Load()
	if c == nil {
		return false, ErrNotConnected
	}
	replays, cancel := p.Subscribe(m.filter)
	defer cancel()
	// A broker sends in order, so the echo of a later message ends the replay.
	echoTopic, word := m.Topic+"/echo", rand.Text()
	echoes, cancel := p.Subscribe(echoTopic)
	defer cancel()
	for _, filter := range []string{m.filter, echoTopic} {
		if err := c.wait(ctx, c.client.Subscribe(filter, 1, p.inbox.handler(filter))); err != nil {
			return false, err
		}
	}
	c.client.Publish(echoTopic, 1, false, word)
	for echo := (Message{}); string(echo.Payload) != word; {
		select {
		case echo = <-echoes:
		case <-ctx.Done():
			return false, errNoAnswer
		}
	}
	if len(replays) == cap(replays) {
		return false, errors.New("too many messages came at once")
	}
	for range len(replays) {
		if replay := <-replays; replay.Retained && replay.Topic == m.Topic {
			return true, nil
		}
	}
	return false, nil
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
				case queue <- Message{m.Topic(), m.Payload(), m.Retained(), time.Now(), filter}:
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
