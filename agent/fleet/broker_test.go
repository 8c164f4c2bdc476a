package fleet

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"lintel/agent/mqtt"
)

// brokerQueue is mosquitto's default: what passes it is dropped.
const brokerQueue = 1000

// memoryBroker is a broker that a test can cut, wipe, read and make lie.
type memoryBroker struct {
	mu       sync.Mutex
	retained map[string][]byte
	links    map[*memoryLink]bool
	// cut are the clients that cannot connect.
	cut map[string]bool
	// history is all that clients have published.
	history []mqtt.Message
	// withhold keeps a message from a client.
	withhold func(client, topic string) bool
	// delivered counts the bytes that clients were sent.
	delivered int
}

type memoryLink struct {
	broker   *memoryBroker
	client   string
	filters  map[string]bool
	messages chan mqtt.Message
	lost     chan struct{}
}

func newMemoryBroker() *memoryBroker {
	return &memoryBroker{retained: map[string][]byte{}, links: map[*memoryLink]bool{}, cut: map[string]bool{}}
}

func (b *memoryBroker) dial(client string) (Link, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cut[client] {
		return nil, errors.New("cut off")
	}
	l := &memoryLink{b, client, map[string]bool{}, make(chan mqtt.Message, brokerQueue), make(chan struct{})}
	b.links[l] = true
	return l, nil
}

func (b *memoryBroker) with(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

func (b *memoryBroker) setCut(cut bool, clients ...string) {
	b.with(func() {
		for _, client := range clients {
			b.cut[client] = cut
		}
		for l := range b.links {
			if b.cut[l.client] {
				l.end()
			}
		}
	})
}

func (b *memoryBroker) wipe() {
	b.with(func() {
		clear(b.retained)
		for l := range b.links {
			l.end()
		}
	})
}

// said returns what has been published on topics that hold part.
func (b *memoryBroker) said(part string) (said []mqtt.Message) {
	b.with(func() {
		said = slices.DeleteFunc(slices.Clone(b.history), func(m mqtt.Message) bool { return !strings.Contains(m.Topic, part) })
	})
	return said
}

func (b *memoryBroker) holds(topic string) (payload []byte) {
	b.with(func() { payload = b.retained[topic] })
	return payload
}

// inject publishes as some other client.
func (b *memoryBroker) inject(messages ...mqtt.Message) {
	b.with(func() {
		for _, m := range messages {
			b.route(m)
		}
	})
}

func (b *memoryBroker) route(m mqtt.Message) {
	if m.Retained {
		if b.retained[m.Topic] = m.Payload; len(m.Payload) == 0 {
			delete(b.retained, m.Topic)
		}
	}
	for l := range b.links {
		if l.wants(m.Topic) {
			l.deliver(m)
		}
	}
}

// generalisations are the filters, of those that the fleet uses, that match a topic.
func generalisations(topic string) []string {
	one := topic[:strings.LastIndexByte(topic, '/')]
	two := one[:strings.LastIndexByte(one, '/')+1]
	return []string{topic, one + "/+", two + "+/+"}
}

func (l *memoryLink) wants(topic string) bool {
	return slices.ContainsFunc(generalisations(topic), func(filter string) bool { return l.filters[filter] })
}

func (l *memoryLink) deliver(m mqtt.Message) {
	if b := l.broker; len(l.messages) < brokerQueue && (b.withhold == nil || !b.withhold(l.client, m.Topic)) {
		b.delivered += len(m.Topic) + len(m.Payload)
		l.messages <- m
	}
}

func (l *memoryLink) end() {
	if l.broker.links[l] {
		delete(l.broker.links, l)
		close(l.lost)
	}
}

func (l *memoryLink) Publish(topic string, payload []byte, retain bool) {
	l.broker.with(func() {
		if m := (mqtt.Message{Topic: topic, Payload: payload, Retained: retain}); l.broker.links[l] {
			l.broker.history = append(l.broker.history, m)
			l.broker.route(m)
		}
	})
}

func (l *memoryLink) Subscribe(filter string) {
	l.broker.with(func() {
		l.filters[filter] = true
		prefix, _, _ := strings.Cut(filter, "+")
		for topic, payload := range maps.All(l.broker.retained) {
			if l.broker.links[l] && strings.HasPrefix(topic, prefix) && slices.Contains(generalisations(topic), filter) {
				l.deliver(mqtt.Message{Topic: topic, Payload: payload, Retained: true})
			}
		}
	})
}

func (l *memoryLink) Unsubscribe(filter string)     { l.broker.with(func() { delete(l.filters, filter) }) }
func (l *memoryLink) Messages() <-chan mqtt.Message { return l.messages }
func (l *memoryLink) Lost() <-chan struct{}         { return l.lost }
func (l *memoryLink) Close()                        { l.broker.with(l.end) }
