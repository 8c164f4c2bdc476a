package mqtt_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"lintel/agent/event"
	"lintel/agent/journal"
	"lintel/agent/mqtt"
	"lintel/agent/mqtt/broker"
	"lintel/secret"
	"lintel/store"
	"lintel/testkit/mqtttest"
)

const (
	name    = "李 / + # O'Néil"
	live    = "lintel/hall/match"
	backlog = "lintel/hall/backlog"
	status  = "lintel/hall/status"
)

var quiet = slog.New(slog.DiscardHandler)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type onePerson struct{}

func (onePerson) Name(string) (string, bool) { return name, true }

// daemon is a journal and its publisher, which stop at the same moment.
type daemon struct {
	*journal.Log
	*mqtt.Publisher
	tb     testing.TB
	stop   func()
	health chan error
}

func run(tb testing.TB, components ...func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	results := make(chan error, len(components))
	for _, run := range components {
		go func() { results <- run(ctx) }()
	}
	stop = sync.OnceFunc(func() {
		cancel()
		for range components {
			require.NoError(tb, <-results)
		}
	})
	tb.Cleanup(stop)
	return stop
}

func start(tb testing.TB, dir string, o mqtt.Options) *daemon {
	j, err := store.OpenJournal(dir)
	require.NoError(tb, err)
	d := &daemon{tb: tb, health: make(chan error, 100)}
	d.Log, err = journal.New(j, onePerson{}, "hall", quiet)
	require.NoError(tb, err)
	o.Device, o.Log, o.OnHealth = "hall", quiet, func(err error) { d.health <- err }
	d.Publisher, err = mqtt.NewPublisher(o, d.Log)
	require.NoError(tb, err)
	stop := run(tb, d.Log.Run, d.Publisher.Run)
	d.stop = func() { stop(); require.NoError(tb, j.Close()) }
	tb.Cleanup(d.stop)
	return d
}

// match appends an event that happened a while ago.
func (d *daemon) match(ago time.Duration) event.Event {
	e := event.New(event.Match, "hall", time.Now().Add(-ago))
	e.Sighting, e.Person = &event.Sighting{Track: 17, Box: [4]int{1, 2, 3, 4}, Score: 0.83}, &event.Person{ID: "p1", Name: name}
	d.Append(e)
	return e
}

func (d *daemon) awaitConnected(want bool) *daemon {
	require.Eventually(d.tb, func() bool { return d.Connected() == want }, mqtttest.Patience, time.Millisecond)
	return d
}

func (d *daemon) nextHealth() error {
	select {
	case err := <-d.health:
		return err
	case <-time.After(mqtttest.Patience):
		require.FailNow(d.tb, "no change of health")
		return nil
	}
}

func optionsFor(m *mqtttest.Mosquitto) mqtt.Options {
	return mqtt.Options{URL: secret.New(m.URL()), User: m.User, Password: secret.New(m.Password), CA: m.CA, Cert: m.Cert, Key: m.Key}
}

// site starts a broker, and gives the ways in for the daemon and a subscriber.
type site func(testing.TB) (mqtt.Options, mqtttest.Client)

func mosquitto(config mqtttest.Config) site {
	return func(tb testing.TB) (mqtt.Options, mqtttest.Client) {
		m := mqtttest.StartMosquitto(tb, config)
		return optionsFor(m), m.Client()
	}
}

func embedded(tb testing.TB) (mqtt.Options, mqtttest.Client) {
	dir := tb.TempDir()
	b, err := broker.New(broker.Options{Listen: "127.0.0.1:0", DataDir: dir, Log: quiet})
	require.NoError(tb, err)
	run(tb, b.Run)
	c, err := broker.SubscriberCredentials(dir)
	require.NoError(tb, err)
	return b.PublisherOptions(), mqtttest.Client{URL: "mqtt://" + b.Addr(), User: c.User, Password: c.Password.Reveal()}
}

func bothBrokers() map[string]site {
	return map[string]site{"mosquitto": mosquitto(mqtttest.Config{}), "embedded": embedded}
}

func each(t *testing.T, sites map[string]site, test func(*testing.T, mqtt.Options, mqtttest.Client)) {
	t.Parallel()
	for name, site := range sites {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options, client := site(t)
			test(t, options, client)
		})
	}
}

func TestTopicsAndStatus(t *testing.T) {
	sites := bothBrokers()
	sites["password"] = mosquitto(mqtttest.Config{User: "ada", Password: "p@:/?# %ß"})
	sites["own CA"] = mosquitto(mqtttest.Config{TLS: true})
	sites["client certificate"] = mosquitto(mqtttest.Config{TLS: true, ClientCerts: true})
	sites["ws"] = mosquitto(mqtttest.Config{Websockets: true})
	sites["wss"] = mosquitto(mqtttest.Config{Websockets: true, TLS: true})
	each(t, sites, func(t *testing.T, o mqtt.Options, c mqtttest.Client) {
		sub := mqtttest.Subscribe(t, c, "lintel/#")
		d := start(t, t.TempDir(), o).awaitConnected(true)
		for topic, age := range map[string]time.Duration{live: 0, backlog: event.Lifetime} {
			e := d.match(age)
			got := sub.WaitFor(topic, e.ID)
			var journalled event.Event
			require.NoError(t, json.Unmarshal([]byte(got.Payload), &journalled))
			e.Boot, e.Seq = journalled.Boot, journalled.Seq
			want, err := json.Marshal(e)
			require.NoError(t, err)
			require.Equal(t, string(want), got.Payload)
			require.EqualValues(t, 1, got.QoS)
		}
		sub.WaitFor(backlog, d.match(-time.Hour).ID) // the clock was set back

		newcomer := mqtttest.Subscribe(t, c, "lintel/#")
		require.True(t, newcomer.WaitFor(status, mqtt.Online).Retained)
		last := d.match(0)
		d.stop()
		newcomer.WaitFor(status, mqtt.Offline)
		require.Len(t, newcomer.Events(), 1, "no event is retained")
		require.Equal(t, last.ID, newcomer.Events()[0].ID, "a stop sends what is left")
		require.True(t, mqtttest.Subscribe(t, c, status).WaitFor(status, mqtt.Offline).Retained)
		require.Empty(t, d.health)
	})
}

func TestRefusalsAreExplained(t *testing.T) {
	t.Parallel()
	m := mqtttest.StartMosquitto(t, mqtttest.Config{User: "ada", Password: "hunter2", TLS: true, ClientCerts: true})
	for want, spoil := range map[string]func(*mqtt.Options){
		"user name and password": func(o *mqtt.Options) { o.Password = secret.New("hunter3") },
		"unknown authority":      func(o *mqtt.Options) { o.CA = "" },
		"client certificate":     func(o *mqtt.Options) { o.Cert, o.Key = "", "" },
		"another name":           func(o *mqtt.Options) { o.URL = secret.New(strings.Replace(m.URL(), "127.0.0.1", "localhost", 1)) },
		"the scheme":             func(o *mqtt.Options) { *o = mqtt.Options{URL: secret.New("mqtt://" + m.Addr)} },
	} {
		o := optionsFor(m)
		spoil(&o)
		d := start(t, t.TempDir(), o)
		err := d.nextHealth()
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter")
		require.False(t, d.Connected())
		d.stop()
	}
}

func TestAnAbsentBrokerIsOneFault(t *testing.T) {
	t.Parallel()
	m := mqtttest.StartMosquitto(t, mqtttest.Config{Persistence: true})
	sub := m.Subscribe("lintel/#")
	m.Kill()
	d := start(t, t.TempDir(), optionsFor(m))
	require.ErrorContains(t, d.nextHealth(), "nothing is listening")
	e := d.match(0)
	time.Sleep(event.Lifetime)
	m.Start()
	require.NoError(t, d.nextHealth())
	sub.WaitFor(backlog, e.ID)
}

func TestKillsOfTheBrokerAndRestartsLoseNothing(t *testing.T) {
	t.Parallel()
	m, dir := mqtttest.StartMosquitto(t, mqtttest.Config{Persistence: true}), t.TempDir()
	sub := m.Subscribe("lintel/#")
	d := start(t, dir, optionsFor(m))
	var sent []event.Event
	burst := func() {
		for range 20 {
			sent = append(sent, d.match(0))
		}
	}
	for round := range 4 {
		d.awaitConnected(true)
		burst()
		// What a broker has acknowledged, but not saved or passed on, dies with it.
		for _, e := range sent {
			sub.Wait(func(m mqtttest.Message) bool { return strings.Contains(m.Payload, e.ID) })
		}
		m.Freeze()
		burst() // in flight at the kill
		time.Sleep(20 * time.Millisecond)
		m.Kill()
		burst()
		if round%2 == 1 {
			d.stop()
			d = start(t, dir, optionsFor(m))
			burst()
		}
		m.Start()
	}
	require.Eventually(t, func() bool { return len(sub.Events()) == len(sent) }, mqtttest.Patience, 20*time.Millisecond)
	for _, e := range sub.Events() {
		require.Equal(t, name, e.Person.Name)
	}
}

func TestARestartInMidBacklogLosesAndRepeatsNothing(t *testing.T) {
	each(t, bothBrokers(), func(t *testing.T, o mqtt.Options, c mqtttest.Client) {
		const size = 1000
		sub, dir := mqtttest.Subscribe(t, c, "lintel/#"), t.TempDir()
		nowhere := optionsFor(mqtttest.NewMosquitto(t, mqtttest.Config{}))
		d := start(t, dir, nowhere)
		var last event.Event
		for range size {
			last = d.match(0)
		}
		d.stop()

		d = start(t, dir, o)
		sub.WaitFor(backlog, "")
		sub.WaitFor(live, d.match(0).ID)
		d.stop()
		require.Less(t, len(sub.Messages()), size, "the fresh match overtook the backlog")
		start(t, dir, o)
		sub.WaitFor(backlog, last.ID)
		require.Len(t, sub.Events(), size+1)
		require.Len(t, slices.DeleteFunc(sub.Messages(), func(m mqtttest.Message) bool { return m.Topic != backlog }), size)
	})
}

// cable relays connections to a broker. While it is cut, what the client sends vanishes.
type cable struct {
	net.Listener
	cut atomic.Bool
}

func newCable(t *testing.T, to string) *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	c := &cable{Listener: listener}
	var relays sync.WaitGroup
	t.Cleanup(func() { c.Close(); relays.Wait() })
	relays.Go(func() {
		for {
			near, err := c.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", to)
			if err != nil {
				near.Close()
				continue
			}
			relays.Go(func() { _, _ = io.Copy(near, far); near.Close() })
			relays.Go(func() { _, _ = io.Copy(cutWriter{c, far}, near); far.Close() })
		}
	})
	return c
}

type cutWriter struct {
	*cable
	to io.Writer
}

func (w cutWriter) Write(p []byte) (int, error) {
	if w.cut.Load() {
		return len(p), nil
	}
	return w.to.Write(p)
}

func TestAnUnansweredMatchIsNeverSentLateOnTheLiveTopic(t *testing.T) {
	each(t, bothBrokers(), func(t *testing.T, o mqtt.Options, c mqtttest.Client) {
		sub := mqtttest.Subscribe(t, c, "lintel/#")
		link := newCable(t, strings.TrimPrefix(c.URL, "mqtt://"))
		o.URL = secret.New("mqtt://" + link.Addr().String())
		d := start(t, t.TempDir(), o).awaitConnected(true)
		link.cut.Store(true)
		e := d.match(0)
		require.ErrorContains(t, d.nextHealth(), "lost")
		link.cut.Store(false)

		sub.WaitFor(status, mqtt.Offline) // the last will
		sub.WaitFor(backlog, e.ID)
		next := d.match(0)
		require.Contains(t, sub.WaitFor(live, "").Payload, next.ID)
		require.True(t, mqtttest.Subscribe(t, c, status).WaitFor(status, mqtt.Online).Retained)
	})
}

func TestAFrozenBrokerDoesNotHoldUpAStop(t *testing.T) {
	t.Parallel()
	m, dir := mqtttest.StartMosquitto(t, mqtttest.Config{Persistence: true}), t.TempDir()
	sub := m.Subscribe("lintel/#")
	d := start(t, dir, optionsFor(m)).awaitConnected(true)
	m.Freeze()
	e := d.match(0)
	d.stop()
	m.Kill()
	m.Start()
	start(t, dir, optionsFor(m))
	sub.WaitFor(backlog, e.ID)
}

func TestTwoDevicesOfOneNameAreTold(t *testing.T) {
	t.Parallel()
	o := optionsFor(mqtttest.StartMosquitto(t, mqtttest.Config{}))
	d := start(t, t.TempDir(), o)
	start(t, t.TempDir(), o)
	for changes := 0; ; changes++ {
		require.Less(t, changes, 8)
		if err := d.nextHealth(); err != nil && strings.Contains(err.Error(), "device name") {
			break
		}
	}
	d.awaitConnected(true).awaitConnected(false)
	require.Empty(t, d.health, "further drops are the same fault")
}

// BenchmarkLatency times a match from Append to a subscriber, while a backlog drains.
func BenchmarkLatency(b *testing.B) {
	for name, site := range bothBrokers() {
		b.Run(name, func(b *testing.B) {
			o, c := site(b)
			dir := b.TempDir()
			d := start(b, dir, optionsFor(mqtttest.NewMosquitto(b, mqtttest.Config{})))
			for range 10_000 {
				d.match(0)
			}
			d.stop()
			sub := mqtttest.Subscribe(b, c, "lintel/#")
			d = start(b, dir, o).awaitConnected(true)
			var delays []time.Duration
			for b.Loop() {
				e := d.match(0)
				delays = append(delays, sub.WaitFor(live, e.ID).At.Sub(e.Time.Time))
			}
			slices.Sort(delays)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(delays[len(delays)*99/100].Seconds()*1000, "p99-ms")
		})
	}
}
