package mqtttest

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/stretchr/testify/require"

	"lintel/agent/event"
)

// Client says how to reach a broker. Only URL is required.
type Client struct {
	URL, User, Password string
	CA, Cert, Key       string
	// ID is random by default. A later client with the same one resumes the session.
	ID string
}

// Options are paho's for this client: a persistent session, and no reconnecting.
func (c Client) Options(tb testing.TB) *paho.ClientOptions {
	tb.Helper()
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	if c.CA != "" {
		pem, err := os.ReadFile(c.CA)
		require.NoError(tb, err)
		require.True(tb, config.RootCAs.AppendCertsFromPEM(pem))
	}
	if c.Cert != "" {
		pair, err := tls.LoadX509KeyPair(c.Cert, c.Key)
		require.NoError(tb, err)
		config.Certificates = []tls.Certificate{pair}
	}
	return paho.NewClientOptions().AddBroker(c.URL).SetUsername(c.User).SetPassword(c.Password).SetTLSConfig(config).
		SetClientID(cmp.Or(c.ID, rand.Text())).SetCleanSession(false).SetAutoReconnect(false).
		SetProtocolVersion(4).SetConnectTimeout(5 * time.Second).SetWriteTimeout(5 * time.Second)
}

// Publish sends one message at QoS 1, over a connection of its own.
func (c Client) Publish(tb testing.TB, topic, payload string, retain bool) {
	tb.Helper()
	c.ID = ""
	client := paho.NewClient(c.Options(tb).SetCleanSession(true))
	require.NoError(tb, Await(client.Connect()))
	defer client.Disconnect(1000)
	require.NoError(tb, Await(client.Publish(topic, 1, retain, payload)))
}

// Message is one that a subscriber received.
type Message struct {
	Topic    string
	Payload  string
	Retained bool
	QoS      byte
	At       time.Time
}

// Subscriber collects messages. It reconnects by itself until the test ends.
type Subscriber struct {
	tb testing.TB
	// Close disconnects, and leaves the session with the broker.
	Close func()

	mu       sync.Mutex
	messages []Message
}

// Subscribe returns once the broker has granted the filter, at QoS 1.
func Subscribe(tb testing.TB, c Client, filter string) *Subscriber {
	tb.Helper()
	s := &Subscriber{tb: tb}
	options := c.Options(tb).SetDefaultPublishHandler(func(_ paho.Client, m paho.Message) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.messages = append(s.messages, Message{m.Topic(), string(m.Payload()), m.Retained(), m.Qos(), time.Now()})
	})
	client, err := subscribe(options, filter)
	require.NoError(tb, err)

	// paho's own reconnecting waits for seconds, and cannot be stopped at once.
	closed := make(chan struct{})
	var keeper sync.WaitGroup
	keeper.Go(func() {
		for {
			select {
			case <-closed:
				client.Disconnect(1000)
				return
			case <-time.After(poll):
			}
			if !client.IsConnectionOpen() {
				client, _ = subscribe(options, filter) // tried again in a moment
			}
		}
	})
	s.Close = sync.OnceFunc(func() {
		close(closed)
		keeper.Wait()
	})
	tb.Cleanup(s.Close)
	return s
}

func subscribe(options *paho.ClientOptions, filter string) (paho.Client, error) {
	client := paho.NewClient(options)
	if err := Await(client.Connect()); err != nil {
		return client, err
	}
	token := client.Subscribe(filter, 1, nil)
	err := Await(token)
	if err == nil && token.(*paho.SubscribeToken).Result()[filter] != 1 {
		err = fmt.Errorf("the broker refused the subscription to %s", filter)
	}
	if err != nil {
		client.Disconnect(1000)
	}
	return client, err
}

// Await waits for one of paho's operations, and returns its error.
func Await(token paho.Token) error {
	if !token.WaitTimeout(Patience) {
		return fmt.Errorf("no answer from the broker in %v", Patience)
	}
	return token.Error()
}

// Messages returns all that have come so far, in order.
func (s *Subscriber) Messages() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.messages)
}

// Wait returns the first message that passes want, whenever it came or comes.
func (s *Subscriber) Wait(want func(Message) bool) Message {
	s.tb.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(poll) {
		messages := s.Messages()
		if i := slices.IndexFunc(messages, want); i >= 0 {
			return messages[i]
		}
		require.True(s.tb, time.Now().Before(deadline), "the message did not come; the last were %v", messages[max(0, len(messages)-20):])
	}
}

// WaitFor returns the first message on topic whose payload contains text.
func (s *Subscriber) WaitFor(topic, text string) Message {
	s.tb.Helper()
	return s.Wait(func(m Message) bool { return m.Topic == topic && strings.Contains(m.Payload, text) })
}

// Events returns the events so far, on any topic, without QoS 1's repeats.
func (s *Subscriber) Events() []event.Event {
	var events []event.Event
	seen := map[string]bool{}
	for _, m := range s.Messages() {
		var e event.Event
		if strings.HasPrefix(m.Topic, "lintel/") && json.Unmarshal([]byte(m.Payload), &e) == nil && !seen[e.ID] {
			seen[e.ID] = true
			events = append(events, e)
		}
	}
	return events
}
