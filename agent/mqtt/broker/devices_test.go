package broker_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/stretchr/testify/require"

	"lintel/agent/homeassistant"
	"lintel/agent/lan"
	"lintel/agent/mqtt"
	"lintel/agent/mqtt/broker"
	"lintel/secret"
	"lintel/testkit/mqtttest"
)

const record = mqtt.FleetRoot + "site/record/"

func (s *site) addDevice(name string) mqtttest.Client {
	c, err := s.options.AddDevice(name)
	require.NoError(s.t, err)
	return mqtttest.Client{URL: s.subscriber.URL, User: c.User, Password: c.Password.Reveal()}
}

func (s *site) refuses(options *paho.ClientOptions) {
	require.ErrorContains(s.t, mqtttest.Await(paho.NewClient(options).Connect()), "not Authorized")
}

func (s *site) awaitHangUp(client paho.Client) {
	require.Eventually(s.t, func() bool { return !client.IsConnectionOpen() }, mqtttest.Patience, time.Millisecond)
}

func discoveryOf(device string) string {
	return homeassistant.Prefix("").Branches(device)[1] + "config"
}

func TestOffLoopbackItSpeaksOnlyTLS(t *testing.T) {
	s := startWith(t, broker.Options{Listen: ":0"})
	_, port, _ := net.SplitHostPort(s.Addr())
	certificate, err := s.options.Certificate()
	require.NoError(t, err)
	login, err := s.options.AddDevice("gate")
	require.NoError(t, err)
	probe := func(scheme, fingerprint string) error {
		o := s.PublisherOptions()
		o.URL = secret.New(scheme + "://127.0.0.1:" + port)
		o.Device, o.User, o.Password, o.Fingerprint = "gate", login.User, login.Password, fingerprint
		return mqtt.Probe(t.Context(), o)
	}
	right := lan.Fingerprint(*certificate)
	require.NoError(t, probe("mqtts", right))
	require.NoError(t, probe("mqtts", strings.ToLower(strings.ReplaceAll(right, ":", ""))))
	require.ErrorContains(t, probe("mqtts", strings.Repeat("0", 64)), "not the one in mqtt.fingerprint")
	require.ErrorContains(t, probe("mqtts", right[3:]), "64 hexadecimal digits")
	require.ErrorContains(t, probe("mqtts", ""), "unknown authority")
	require.ErrorContains(t, probe("mqtt", right), "not encrypted")
	require.ErrorContains(t, probe("mqtt", ""), "check the port, the scheme")

	s.options.Plain = true
	certificate, err = s.options.Certificate()
	require.NoError(t, err)
	require.Nil(t, certificate)
}

func TestADeviceSpeaksOnlyInItsOwnName(t *testing.T) {
	s := start(t)
	gate, witness := s.addDevice("gate"), mqtttest.Subscribe(t, s.subscriber, "#")
	const command = "lintel/hall/door/front/set"
	require.NoError(t, mqtttest.Await(s.daemon.Subscribe("#", 1, func(_ paho.Client, m paho.Message) {
		if string(m.Payload()) == "forged" {
			t.Error("the daemon heard", m.Topic())
		}
	})))
	for _, topic := range []string{live, status, backlog, command, "lintel/gate2/granted", "lintel/hall/update/set", discoveryOf("hall"), "homeassistant/status", "bell/state", "cmnd/relay/POWER"} {
		client := s.connect(gate.Options(t))
		client.Publish(topic, 0, true, "forged")
		client.Publish(topic, 1, true, "forged")
		s.awaitHangUp(client)
	}
	s.refuses(gate.Options(t).SetWill(status, "forged", 1, true))

	client := s.connect(gate.Options(t).SetWill("lintel/gate/status", "forged", 1, true))
	for _, topic := range []string{"lintel/gate/granted", discoveryOf("gate"), record + "1"} {
		require.NoError(t, mqtttest.Await(client.Publish(topic, 1, false, "own")))
	}
	client.Publish(live, 1, false, "forged")
	witness.WaitFor("lintel/gate/status", mqtt.Offline)
	require.Equal(t, []string{"lintel/gate/granted own", discoveryOf("gate") + " own", "lintel/gate/status offline"}, s.received(witness))
}

func TestADeviceHearsOnlyWhatIsMeantForIt(t *testing.T) {
	s := start(t)
	gate := mqtttest.Subscribe(t, s.addDevice("gate"), "#")
	s.publish(live, "no")
	s.publish(discoveryOf("hall"), "no")
	s.addDevice("shed").Publish(t, "lintel/shed/match", "no", true)
	s.subscriber.Publish(t, "lintel/gate/door/front/set", "no", false)
	s.keyholder.Publish(t, "lintel/hall/door/front/set", "no", false)
	s.keyholder.Publish(t, record+"1", "no", true)
	want := []string{"lintel/gate/door/front/set", "homeassistant/status", "bell/state"}
	for _, topic := range want {
		s.keyholder.Publish(t, topic, "yes", false)
	}
	s.publish(record+"1", "end")
	gate.WaitFor(record+"1", "end")
	var heard []string
	for _, m := range gate.Messages() {
		heard = append(heard, m.Topic)
	}
	require.Equal(t, append(want, record+"1"), heard)
}

func TestALoginThatIsRemovedOrReplacedEndsAtOnce(t *testing.T) {
	s := start(t)
	gate, shed, yard := s.addDevice("gate"), s.addDevice("shed"), s.addDevice("yard")
	stolen, replaced, kept := s.connect(gate.Options(t)), s.connect(shed.Options(t)), s.connect(yard.Options(t))
	require.NoError(t, s.options.RemoveDevice("gate"))
	s.connect(s.addDevice("shed").Options(t))
	s.awaitHangUp(stolen)
	s.awaitHangUp(replaced)
	s.refuses(gate.Options(t))
	s.refuses(shed.Options(t))
	s.refuses(yard.Options(t).SetUsername(shed.User))
	require.True(t, kept.IsConnectionOpen())

	names, err := s.options.Devices()
	require.NoError(t, err)
	require.Equal(t, []string{"shed", "yard"}, names)
	require.ErrorContains(t, s.options.RemoveDevice("gate"), "no device named")
	for name, why := range map[string]string{"hall": "own name", "a/b": "cannot be part of", "": "cannot be part of"} {
		_, err = s.options.AddDevice(name)
		require.ErrorContains(t, err, why)
	}
	file := filepath.Join(s.options.DataDir, "broker-devices.json")
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NotContains(t, string(content), yard.Password)
	require.NoError(t, os.WriteFile(file, content[:9], 0o600))
	s.awaitHangUp(kept)
}

// fill has the daemon retain that many records, and returns once the broker has them.
func (s *site) fill(records, size int) {
	for i := range records {
		s.daemon.Publish(fmt.Sprint(record, i), 0, true, make([]byte, size))
	}
	s.publish(record+"barrier", "")
}

// replayed counts the records that a new subscription is given.
func (s *site) replayed(device mqtttest.Client) (count int) {
	client, ended := s.connect(device.Options(s.t)), make(chan struct{})
	defer client.Disconnect(0)
	own := record + "end/" + device.User
	require.NoError(s.t, mqtttest.Await(client.Subscribe(record+"+", 0, func(paho.Client, paho.Message) { count++ })))
	require.NoError(s.t, mqtttest.Await(client.Subscribe(own, 0, func(paho.Client, paho.Message) { close(ended) })))
	client.Publish(own, 0, false, "end")
	select {
	case <-ended:
	case <-time.After(mqtttest.Patience):
		s.t.Fatal("the replay did not end")
	}
	return count
}

func TestEveryRecordIsReplayedUpToTheLimits(t *testing.T) {
	for _, c := range []struct{ sent, size, kept int }{{20_001, 100, 20_000}, {17, 4_000_000, 16}} {
		var full atomic.Bool
		s := startWith(t, broker.Options{Listen: "127.0.0.1:0", OnHealth: func(err error) { full.Store(err != nil) }})
		s.fill(c.kept, c.size)
		s.fill(3, c.size)
		require.False(t, full.Load(), "a record may be replaced")
		require.NoError(t, mqtttest.Await(s.daemon.Publish(fmt.Sprint(record, c.sent), 1, true, make([]byte, c.size))))
		require.True(t, full.Load())
		require.NoError(t, mqtttest.Await(s.daemon.Publish(record+"0", 1, true, "")))
		require.Equal(t, c.kept-1, s.replayed(s.addDevice("gate")))
	}
}

func heapBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestStalledDevicesShareOneCopyOfTheRecordsAndHoldNobodyUp(t *testing.T) {
	const records, size = 1000, 20_000
	s, thaw := start(t), make(chan struct{})
	defer close(thaw)
	s.fill(records, size)
	before := heapBytes()
	for i := range 8 {
		s.connect(s.addDevice(fmt.Sprint("gate", i)).Options(t)).Subscribe(record+"#", 0, func(paho.Client, paho.Message) { <-thaw })
	}
	require.Equal(t, records, s.replayed(s.addDevice("shed")))
	require.Empty(t, s.received(mqtttest.Subscribe(t, s.subscriber, "#")))
	require.Less(t, heapBytes()-before, records*size/2)
}

func TestADeviceIsHeldToItsLimits(t *testing.T) {
	s := start(t)
	gate := s.addDevice("gate")
	client := s.connect(gate.Options(t))
	witness := mqtttest.Subscribe(t, s.subscriber, live)
	require.NoError(t, mqtttest.Await(client.Publish("lintel/gate/large", 1, true, make([]byte, 17<<10))))
	require.NoError(t, mqtttest.Await(client.Publish("lintel/gate/door/front/set", 1, true, "x")))
	for i := range 20 {
		require.NoError(t, mqtttest.Await(client.Publish(fmt.Sprint("lintel/gate/", i), 1, true, "x")))
	}
	require.Empty(t, s.received(witness))
	retained := s.received(mqtttest.Subscribe(t, s.subscriber, "lintel/#"))
	require.Len(t, retained, 16)
	require.Regexp(t, `^(lintel/gate/\d+ x)+$`, strings.Join(retained, ""))

	filters := map[string]byte{}
	for i := range 1600 {
		filters[fmt.Sprint(record, i)] = 0
	}
	token := client.SubscribeMultiple(filters, nil)
	require.NoError(t, mqtttest.Await(token))
	granted := 0
	for _, answer := range token.(*paho.SubscribeToken).Result() {
		if answer == 0 {
			granted++
		}
	}
	require.Equal(t, 1536, granted)

	for range 3 {
		s.connect(gate.Options(t))
	}
	s.refuses(gate.Options(t))
}

func TestAStrangerIsGivenLittle(t *testing.T) {
	s := start(t)
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", s.Addr())
		require.NoError(t, err)
		t.Cleanup(func() { conn.Close() })
		require.NoError(t, conn.SetDeadline(time.Now().Add(8*time.Second))) // before its time to sign in is up
		return conn
	}
	greedy := dial()
	_, err := greedy.Write([]byte{0x10, 0x80, 0x80, 0x40, 0}) // a CONNECT of a megabyte
	require.NoError(t, err)
	_, err = greedy.Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF)

	for range 16 {
		dial()
	}
	_, err = dial().Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF)
}

// BenchmarkReplay gives a door 10,000 records of a kilobyte.
func BenchmarkReplay(b *testing.B) {
	s := startWith(b, broker.Options{Listen: "127.0.0.1:0"})
	before := heapBytes()
	s.fill(10_000, 1000)
	held, gate := heapBytes()-before, s.addDevice("gate")
	for b.Loop() {
		require.Equal(b, 10_000, s.replayed(gate))
	}
	b.ReportMetric(float64(held)/1e6, "MB-held")
}
