package broker_test

import (
	"context"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"lintel/agent/homeassistant"
	"lintel/agent/mqtt/broker"
	"lintel/testkit/mqtttest"
)

const (
	live     = "lintel/hall/match"
	backlog  = "lintel/hall/backlog"
	status   = "lintel/hall/status"
	daemonID = "lintel-hall"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type site struct {
	*broker.Broker
	options               broker.Options
	t                     testing.TB
	subscriber, keyholder mqtttest.Client
	daemon                paho.Client
	cancel                func()
	wait                  func() error
}

func start(t *testing.T) *site { return startWith(t, broker.Options{Listen: "127.0.0.1:0"}) }

func startWith(t testing.TB, options broker.Options) *site {
	options.Device, options.DataDir, options.Log, options.Discovery = "hall", t.TempDir(), slog.New(slog.DiscardHandler), homeassistant.Prefix("")
	b, err := broker.New(options)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var running errgroup.Group
	running.Go(func() error { return b.Run(ctx) })
	t.Cleanup(func() { cancel(); require.NoError(t, running.Wait()) })

	o := b.PublisherOptions()
	as := func(login func(string) (broker.Credentials, error)) mqtttest.Client {
		c, err := login(options.DataDir)
		require.NoError(t, err)
		return mqtttest.Client{URL: "mqtt://" + b.Addr(), User: c.User, Password: c.Password.Reveal()}
	}
	s := &site{Broker: b, options: options, t: t, cancel: cancel, wait: running.Wait}
	s.subscriber, s.keyholder = as(broker.SubscriberCredentials), as(broker.KeyholderCredentials)
	s.daemon = s.connect(mqtttest.Client{URL: o.URL.Reveal(), User: o.User, Password: o.Password.Reveal(), ID: daemonID}.Options(t))
	return s
}

func (s *site) connect(options *paho.ClientOptions) paho.Client {
	client := paho.NewClient(options)
	require.NoError(s.t, mqtttest.Await(client.Connect()))
	s.t.Cleanup(func() { client.Disconnect(1000) })
	return client
}

func (s *site) publish(topic, payload string) {
	require.NoError(s.t, mqtttest.Await(s.daemon.Publish(topic, 1, false, payload)))
}

// received returns all that sub has been sent so far, as "topic payload".
func (s *site) received(sub *mqtttest.Subscriber) (all []string) {
	s.publish(live, "end")
	sub.WaitFor(live, "end")
	for _, m := range sub.Messages() {
		if m.Payload != "end" {
			all = append(all, m.Topic+" "+m.Payload)
		}
	}
	return all
}

func TestOnlyTheRightPasswordGetsIn(t *testing.T) {
	s := start(t)
	for _, c := range []mqtttest.Client{
		{},
		{User: s.subscriber.User},
		{User: s.subscriber.User, Password: "wrong"},
		{User: s.keyholder.User, Password: s.subscriber.Password},
		{User: s.PublisherOptions().User, Password: s.subscriber.Password},
	} {
		c.URL, c.ID = s.subscriber.URL, daemonID
		require.ErrorContains(t, mqtttest.Await(paho.NewClient(c.Options(t)).Connect()), "not Authorized")
	}
	s.publish(live, "the daemon is still connected")
}

func TestNoSubscriberCanForgeAnEvent(t *testing.T) {
	s := start(t)
	witness := mqtttest.Subscribe(t, s.subscriber, "#")

	for qos := range byte(3) {
		client := s.connect(s.subscriber.Options(t).SetCleanSession(true).SetWill(live, "will", 1, true))
		client.Publish(live, qos, true, "forged")
		client.Publish(status, 1, true, "forged")
		require.Eventually(t, func() bool { return !client.IsConnectionOpen() }, mqtttest.Patience, time.Millisecond)
	}

	host, port, err := net.SplitHostPort(s.Addr())
	require.NoError(t, err)
	out, _ := exec.Command("mosquitto_pub", "-V", "5", "-h", host, "-p", port, "-u", s.subscriber.User, "-P", s.subscriber.Password,
		"-q", "1", "-r", "-t", live, "-m", "forged").CombinedOutput()
	require.Contains(t, string(out), "Not authorized")

	for _, id := range []string{daemonID, s.PublisherOptions().User + "/" + daemonID} {
		s.connect(s.subscriber.Options(t).SetClientID(id)).Publish(live, 0, false, "forged")
	}

	require.Empty(t, s.received(witness))
	require.Empty(t, s.received(mqtttest.Subscribe(t, s.subscriber, "#")), "nothing was retained")
}

func TestWhatASubscriberMissedNeverComesOnALiveTopic(t *testing.T) {
	for filter, want := range map[string][]string{
		"lintel/#": {backlog + " unanswered", backlog + " missed", backlog + " late", status + " offline"},
		live:       nil,
	} {
		s := start(t)
		s.subscriber.ID = "lock"
		got := make(chan struct{})
		deaf := s.connect(s.subscriber.Options(t).SetAutoAckDisabled(true))
		require.NoError(t, mqtttest.Await(deaf.Subscribe(filter, 1, func(paho.Client, paho.Message) { close(got) })))
		s.publish(live, "unanswered")
		<-got
		deaf.Disconnect(1000)
		s.publish(live, "missed")
		s.publish(backlog, "late")
		s.publish(status, "offline")
		s.publish("barrier", "the broker is done with the rest")

		require.Equal(t, want, s.received(mqtttest.Subscribe(t, s.subscriber, filter)))
	}
}

func TestASubscriberThatStopsReadingHoldsNobodyUp(t *testing.T) {
	s := start(t)
	thaw := make(chan struct{})
	defer close(thaw)
	frozen := s.connect(s.subscriber.Options(t).SetKeepAlive(0))
	require.NoError(t, mqtttest.Await(frozen.Subscribe(backlog, 1, func(paho.Client, paho.Message) { <-thaw })))
	witness := mqtttest.Subscribe(t, s.subscriber, live)
	for range 200 {
		s.publish(backlog, strings.Repeat("x", 100_000))
	}
	require.Empty(t, s.received(witness))
}

func TestAStopWaitsForTheDaemonButNotForASilentClient(t *testing.T) {
	s := start(t)
	silent, err := net.Dial("tcp", s.Addr())
	require.NoError(t, err)
	defer silent.Close()
	sub := mqtttest.Subscribe(t, s.subscriber, "#")
	s.cancel()
	time.Sleep(50 * time.Millisecond)
	s.publish(status, "offline")
	s.daemon.Disconnect(1000)
	require.NoError(t, s.wait())
	sub.WaitFor(status, "offline")
}

func TestAPortInUseComesWithItsRemedy(t *testing.T) {
	address := start(t).Addr()
	_, err := broker.New(broker.Options{Listen: address, DataDir: t.TempDir()})
	require.ErrorContains(t, err, "--mqtt mqtt://"+address)
	require.ErrorContains(t, err, "broker.listen")
}

func TestCredentialsAreMadeOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	var callers errgroup.Group
	var passwords sync.Map
	for range 8 {
		callers.Go(func() error {
			c, err := broker.SubscriberCredentials(dir)
			passwords.Store(c.Password.Reveal(), true)
			return err
		})
	}
	require.NoError(t, callers.Wait())
	c, err := broker.SubscriberCredentials(dir)
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(c.Password.Reveal()), 26)
	for password := range passwords.Range {
		require.Equal(t, c.Password.Reveal(), password)
	}

	path := filepath.Join(dir, "broker.password")
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode().Perm())
}

func TestADamagedFileDoesNotKeepTheBrokerFromStarting(t *testing.T) {
	for _, damage := range []string{"", "\n", strings.Repeat("\x00", 27)} {
		dir := t.TempDir()
		for _, name := range []string{"broker.password", "broker-doors.password", "broker.pem", "broker-devices.json"} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(damage), 0o600))
		}
		b, err := broker.New(broker.Options{Listen: ":0", DataDir: dir})
		require.NoError(t, err)
		require.NoError(t, b.Close())
		c, err := broker.KeyholderCredentials(dir)
		require.NoError(t, err)
		require.Regexp(t, "^[A-Z2-7]{26}$", c.Password.Reveal())
	}
}

func TestClientsReachTheDaemonAndNeverEachOther(t *testing.T) {
	const bell, command = "bell/state", "lintel/hall/door/front/set"
	s := start(t)
	heard := make(chan paho.Message, 10)
	require.NoError(t, mqtttest.Await(s.daemon.SubscribeMultiple(map[string]byte{bell: 1, command: 1}, func(_ paho.Client, m paho.Message) { heard <- m })))
	relay := mqtttest.Subscribe(t, s.subscriber, "#")

	require.NoError(t, mqtttest.Await(s.connect(s.subscriber.Options(t)).Publish(command, 1, false, "not from a keyholder")))
	client := s.connect(s.keyholder.Options(t))
	for _, topic := range []string{"cmnd/relay/POWER", "cmnd/tasmotas/Backlog", "shelly/rpc", "homeassistant/device/hall/config", "lintel/hall/door/unheard/set", bell, command} {
		require.NoError(t, mqtttest.Await(client.Publish(topic, 1, true, "ON")), "the client stays connected")
	}
	first, second := <-heard, <-heard
	require.Equal(t, []any{bell, false, command, true}, []any{first.Topic(), first.Retained(), second.Topic(), second.Retained()})
	require.Empty(t, s.received(relay))
	require.Empty(t, s.received(mqtttest.Subscribe(t, s.subscriber, "#")), "nothing was retained")
}
