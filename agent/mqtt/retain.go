package mqtt

import (
	"bytes"
	"maps"
	"slices"
	"sync"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// Retain keeps payload on topic: it is published if it is new, and again over
// each connection. An empty payload clears the topic. Retain does not wait, and
// of payloads that pile up only the last is sent.
func (p *Publisher) Retain(topic string, payload []byte) {
	s := &p.shelf
	s.mu.Lock()
	defer s.mu.Unlock()
	if old, ok := s.payloads[topic]; !ok || len(payload) == 0 || !bytes.Equal(old, payload) {
		s.payloads[topic], s.unsent[topic] = payload, true
		s.changed.raise()
	}
}

// Resend publishes all that is retained once more.
func (p *Publisher) Resend() {
	s := &p.shelf
	s.mu.Lock()
	defer s.mu.Unlock()
	for topic := range s.payloads {
		s.unsent[topic] = true
	}
	s.changed.raise()
}

// shelf is what the broker should be retaining.
type shelf struct {
	changed  signal
	mu       sync.Mutex
	payloads map[string][]byte
	unsent   map[string]bool
}

// send publishes what is unsent. A failure ends the connection, and the next
// one begins with Resend.
func (s *shelf) send(c *connection) {
	s.mu.Lock()
	payloads, topics := maps.Clone(s.payloads), slices.Sorted(maps.Keys(s.unsent))
	clear(s.unsent)
	s.mu.Unlock()

	var tokens []paho.Token
	for _, topic := range topics {
		tokens = append(tokens, c.client.Publish(topic, 1, true, payloads[topic]))
	}
	for _, token := range tokens {
		if !c.await(token, time.Now().Add(ackTimeout)) {
			return
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.payloads, func(topic string, payload []byte) bool { return len(payload) == 0 && !s.unsent[topic] })
}
