package homeassistant

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"lintel/agent/door"
	"lintel/agent/event"
	"lintel/agent/health"
	"lintel/agent/journal"
	"lintel/agent/mqtt"
	"lintel/agent/mqtt/broker"
	"lintel/secret"
	"lintel/store"
	"lintel/testkit/mqtttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var quiet = slog.New(slog.DiscardHandler)

// site is a real broker, connection and journal, and a stand-in for the rest of the daemon.
type site struct {
	testing.TB
	*Bridge
	dir     string
	broker  mqtt.Options
	client  mqtttest.Client
	stop    func()
	witness *mqtttest.Subscriber

	device   string
	disabled bool
	updates  Updates

	mu        sync.Mutex
	doors     []door.Status
	cameras   []string
	faults    []health.Fault
	names     map[string]string
	untrusted bool
	obeyed    []string
	unlocked  time.Time
}

func newSite(t testing.TB) *site {
	return &site{
		TB: t, dir: t.TempDir(), device: "hall", cameras: []string{"porch"}, names: map[string]string{"p1": "Ada"},
		doors: []door.Status{{Name: "front", RemoteUnlock: true, Has: door.Parts{Lock: true, Contact: true}, State: event.DoorState{Locked: true}}},
	}
}

func (s *site) useMosquitto() *mqtttest.Mosquitto {
	m := mqtttest.StartMosquitto(s.TB, mqtttest.Config{})
	s.broker, s.client = mqtt.Options{URL: secret.New(m.URL())}, m.Client()
	return m
}

func (s *site) useEmbedded() {
	b, err := broker.New(broker.Options{Listen: "127.0.0.1:0", DataDir: s.dir, Log: quiet})
	require.NoError(s, err)
	s.run(b.Run)
	login, err := broker.KeyholderCredentials(s.dir)
	require.NoError(s, err)
	s.broker, s.client = b.PublisherOptions(), mqtttest.Client{URL: "mqtt://" + b.Addr(), User: login.User, Password: login.Password.Reveal()}
}

func (s *site) run(parts ...func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running errgroup.Group
	for _, part := range parts {
		running.Go(func() error { return part(ctx) })
	}
	stop = func() { cancel(); require.NoError(s, running.Wait()) }
	s.Cleanup(stop)
	return stop
}

// start runs a daemon that has been up for a while.
func (s *site) start(uptime time.Duration) {
	disk, err := store.OpenJournal(s.dir)
	require.NoError(s, err)
	events, err := journal.New(disk, standIn{s}, s.device, quiet)
	require.NoError(s, err)
	s.broker.Device, s.broker.Log = s.device, quiet
	publisher, err := mqtt.NewPublisher(s.broker, events)
	require.NoError(s, err)
	s.Bridge = New(Options{
		Device: s.device, Disabled: s.disabled, DataDir: s.dir, MQTT: publisher, Journal: events, Names: standIn{s}, Doors: standIn{s}, Updates: s.updates, Log: quiet,
		Cameras:      func() []string { return read(s, &s.cameras) },
		Faults:       func() []health.Fault { return read(s, &s.faults) },
		ClockTrusted: func() bool { return !read(s, &s.untrusted) },
	})
	s.started = s.started.Add(-uptime)
	s.witness = mqtttest.Subscribe(s.TB, s.client, "#")
	stop := s.run(events.Run, publisher.Run, s.Run)
	s.stop = sync.OnceFunc(func() { stop(); require.NoError(s, disk.Close()) })
	s.Cleanup(s.stop)
	s.until(publisher.Connected)
}

func read[T any](s *site, field *T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *field
}

func (s *site) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	s.stir()
}

func (s *site) until(holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(mqtttest.Patience); !holds(); time.Sleep(5 * time.Millisecond) {
		require.True(s, time.Now().Before(deadline), "waited in vain")
	}
}

// retained returns what a newcomer is sent, by topic.
func (s *site) retained() map[string]string {
	sub := mqtttest.Subscribe(s.TB, s.client, "#")
	defer sub.Close()
	s.client.Publish(s.TB, "end", "end", false)
	sub.WaitFor("end", "end")
	all := map[string]string{}
	for _, m := range sub.Messages() {
		if m.Retained {
			all[m.Topic] = m.Payload
		}
	}
	return all
}

// on returns the payloads that have come on a topic.
func (s *site) on(topic string) (payloads []string) {
	for _, m := range s.witness.Messages() {
		if m.Topic == topic {
			payloads = append(payloads, m.Payload)
		}
	}
	return payloads
}

// latest waits until the last message on a topic passes want.
func latest[T any](s *site, topic string, want func(T) bool) (v T) {
	s.Helper()
	s.until(func() bool {
		all := s.on(topic)
		v = *new(T)
		return len(all) > 0 && json.Unmarshal([]byte(all[len(all)-1]), &v) == nil && want(v)
	})
	return v
}

// standIn is the gallery and the doors.
type standIn struct{ *site }

func (s standIn) Name(id string) (string, bool) {
	name, ok := read(s.site, &s.names)[id]
	return name, ok
}

func (s standIn) Doors() []door.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.doors)
}

func (standIn) Changed() <-chan struct{}                     { return nil }
func (standIn) Lockdown(context.Context, string, bool) error { return nil }

func (s standIn) Unlock(_ context.Context, r door.Remote) error {
	s.change(func() { s.obeyed, s.unlocked = append(s.obeyed, "unlock "+r.Door), time.Now() })
	return nil
}

func (s standIn) Lock(_ context.Context, name string) error {
	s.change(func() { s.obeyed = append(s.obeyed, "lock "+name) })
	return nil
}
