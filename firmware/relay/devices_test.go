package relay_test

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/journal"
	"lintel/agent/mqtt"
	"lintel/firmware/relay"
	"lintel/secret"
	"lintel/store"
	"lintel/testkit/mqtttest"
	"lintel/testkit/relaytest"
)

const password = "hunter2 &?#:é"

func run(t testing.TB, component func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { component(ctx) })
	t.Cleanup(func() { cancel(); running.Wait() })
}

type broker struct{ *mqtt.Publisher }

func (b broker) Listen(ctx context.Context, filter string, heard func([]byte)) {
	b.Publisher.Listen(ctx, filter, func(m mqtt.Message) { heard(m.Payload) })
}

type nobody struct{}

func (nobody) Name(string) (string, bool) { return "", false }

func connect(t testing.TB, m *mqtttest.Mosquitto) broker {
	quiet := slog.New(slog.DiscardHandler)
	file, err := store.OpenJournal(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { file.Close() })
	events, err := journal.New(file, nobody{}, "hall", quiet)
	require.NoError(t, err)
	p, err := mqtt.NewPublisher(mqtt.Options{Device: "hall", URL: secret.New(m.URL()), Log: quiet, OnHealth: func(error) {}}, events)
	require.NoError(t, err)
	run(t, func(ctx context.Context) { _ = p.Run(ctx) })
	return broker{p}
}

// site is a running Relay and its device.
type site struct {
	*relay.Relay
	device   *relaytest.Relay
	outcomes chan relay.Outcome
}

func start(t testing.TB, device *relaytest.Relay, s relay.Settings, b relay.Broker) site {
	r, err := relay.New(s, b)
	require.NoError(t, err)
	outcomes := make(chan relay.Outcome, 100)
	run(t, func(ctx context.Context) { r.Run(ctx, func(o relay.Outcome) { outcomes <- o }) })
	return site{r, device, outcomes}
}

func (s site) awaitLock() {
	for o := range s.outcomes {
		if o == (relay.Outcome{}) {
			return
		}
	}
}

func (s site) unlock(d time.Duration) error {
	s.Unlock(d)
	for {
		if o := <-s.outcomes; o.Unlock {
			return o.Err
		}
	}
}

func newSite(t testing.TB, kind relay.Kind, overMQTT bool) (s site) {
	device := relaytest.New(t, kind)
	if overMQTT {
		m := mqtttest.StartMosquitto(t, mqtttest.Config{})
		device.Join(m.Client(), "front-door")
		s = start(t, device, relay.Settings{Kind: kind, Topic: "front-door"}, connect(t, m))
	} else {
		device.Protect(password)
		s = start(t, device, relay.Settings{Kind: kind, URL: secret.New(device.URL()), Password: secret.New(password)}, nil)
	}
	s.awaitLock()
	return s
}

var ways = map[string]struct {
	kind relay.Kind
	mqtt bool
}{
	"shelly": {relay.Shelly, false}, "shelly-gen1": {relay.ShellyGen1, false}, "esphome": {relay.ESPHome, false}, "tasmota": {relay.Tasmota, false},
	"shelly over MQTT": {relay.Shelly, true}, "esphome over MQTT": {relay.ESPHome, true}, "tasmota over MQTT": {relay.Tasmota, true},
}

func TestEachRelayUnlocksLocksAndOutlivesItsNetwork(t *testing.T) {
	var all sync.WaitGroup
	defer all.Wait()
	for name, way := range ways {
		// They mostly wait, so they run together however few the cores.
		all.Go(func() {
			t.Run(name, func(t *testing.T) {
				s := newSite(t, way.kind, way.mqtt)
				require.NoError(t, s.unlock(time.Hour))
				require.Eventually(t, s.device.On, time.Second, time.Millisecond)
				s.Lock()
				s.awaitLock()
				require.Equal(t, "010", s.device.Trace())

				require.NoError(t, s.unlock(2*time.Second))
				s.device.Deafen(true)
				require.Eventually(t, func() bool { return s.device.Trace() == "01010" }, 10*time.Second, 10*time.Millisecond, "its own timer locks it")

				require.ErrorContains(t, s.unlock(time.Hour), "an unlock was dropped")
				s.device.Deafen(false)
				s.awaitLock()
				require.Equal(t, []time.Duration{15 * time.Second, 2 * time.Second}, s.device.Unlocks())
			})
		})
	}
}

func TestABrokerIsGivenNoUnlockForASilentRelay(t *testing.T) {
	t.Parallel()
	m := mqtttest.StartMosquitto(t, mqtttest.Config{})
	device, commands := relaytest.New(t, relay.Tasmota), m.Subscribe("cmnd/#")
	device.Join(m.Client(), "front-door")
	s := start(t, device, relay.Settings{Kind: relay.Tasmota, Topic: "front-door"}, connect(t, m))
	s.awaitLock()

	device.Deafen(true)
	require.ErrorContains(t, s.unlock(time.Minute), "reports on stat/front-door/+")
	device.Deafen(false)
	s.awaitLock()
	require.NotEmpty(t, commands.Messages())
	for _, command := range commands.Messages() {
		require.Equal(t, "cmnd/front-door/Power1", command.Topic)
	}
}

func TestAWrongSettingIsNamedAndThePasswordIsNot(t *testing.T) {
	for _, c := range []struct {
		kind relay.Kind
		edit func(*relay.Settings)
		want string
	}{
		{relay.Shelly, func(s *relay.Settings) { s.User = "root" }, "check kind, user and password"},
		{relay.Tasmota, func(s *relay.Settings) { s.Password = secret.New("hunter2") }, "check kind, user and password"},
		{relay.Shelly, func(s *relay.Settings) { s.Channel = 1 }, "value 1 not found"},
		{relay.Tasmota, func(s *relay.Settings) { s.Channel = 2 }, "no such relay"},
		{relay.ESPHome, func(s *relay.Settings) { s.Entity = "gate" }, "404 Not Found; check kind, and channel or entity"},
		{relay.ShellyGen1, func(s *relay.Settings) { s.Kind = relay.Tasmota }, "404 Not Found; check kind"},
	} {
		device := relaytest.New(t, c.kind)
		device.Protect(password)
		settings := relay.Settings{Kind: c.kind, URL: secret.New(device.URL()), Password: secret.New(password)}
		c.edit(&settings)
		err := start(t, device, settings, nil).unlock(time.Minute)
		require.ErrorContains(t, err, c.want)
		require.NotContains(t, err.Error(), "hunter2")
		require.Equal(t, "0", device.Trace())
	}
}

func TestSettings(t *testing.T) {
	at := secret.New
	for _, c := range []struct {
		settings relay.Settings
		key      string
	}{
		{relay.Settings{Kind: relay.Shelly, URL: at("192.0.2.5")}, ""},
		{relay.Settings{Kind: relay.Shelly, URL: at(" HTTP://[2001:db8::1]:8080/#/ ")}, ""},
		{relay.Settings{Kind: relay.Shelly, Topic: "haus/tür"}, ""},
		{relay.Settings{URL: at("192.0.2.5")}, "kind"},
		{relay.Settings{Kind: relay.Shelly}, "url"},
		{relay.Settings{Kind: relay.Shelly, URL: at("192.0.2.5"), Topic: "door"}, "url"},
		{relay.Settings{Kind: relay.Shelly, URL: at("http://admin:hunter2@192.0.2.5")}, "url"},
		{relay.Settings{Kind: relay.Tasmota, URL: at("http://192.0.2.5/cm?password=hunter2")}, "url"},
		{relay.Settings{Kind: relay.Shelly, URL: at("mqtt://192.0.2.5")}, "url"},
		{relay.Settings{Kind: relay.ShellyGen1, Topic: "door"}, "topic"},
		{relay.Settings{Kind: relay.Tasmota, Topic: "door/#"}, "topic"},
		{relay.Settings{Kind: relay.Tasmota, Topic: strings.Repeat("door", 51)}, "topic"},
		{relay.Settings{Kind: relay.Tasmota, Topic: "tasmotas"}, "topic"},
		{relay.Settings{Kind: relay.Tasmota, Topic: "door", Password: at("hunter2")}, "password"},
		{relay.Settings{Kind: relay.Tasmota, Topic: "door", Channel: -1}, "channel"},
		{relay.Settings{Kind: relay.ESPHome, Topic: "door", Entity: "../switch/all"}, "entity"},
	} {
		key, err := c.settings.Validate()
		if c.key == "" {
			require.NoError(t, err)
			continue
		}
		require.Equal(t, c.key, key, err)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

// BenchmarkUnlock runs from the order to its confirmation, with the device on loopback.
func BenchmarkUnlock(b *testing.B) {
	for name, way := range ways {
		b.Run(name, func(b *testing.B) {
			s := newSite(b, way.kind, way.mqtt)
			for b.Loop() {
				require.NoError(b, s.unlock(5*time.Second))
			}
		})
	}
}
