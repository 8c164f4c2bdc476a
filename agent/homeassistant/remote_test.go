package homeassistant

import (
	"fmt"
	"slices"
	"testing"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/testkit/mqtttest"
)

const frontDoor = "lintel/hall/door/front/set"

func order(action, id string, life time.Duration) string {
	return fmt.Sprintf(`{"action":%q,"id":%q,"expires":%q}`, action, id, time.Now().Add(life).Format(time.RFC3339Nano))
}

func (s *site) denials() (reasons []reason) {
	for _, e := range s.witness.Events() {
		if e.Type == event.Denied && e.Door == "front" && e.Method == event.ByRemote && e.Reason != string(malformed) {
			reasons = append(reasons, reason(e.Reason))
		}
	}
	return reasons
}

// awaitListening knocks until the daemon has subscribed.
func (s *site) awaitListening() {
	s.until(func() bool {
		s.client.Publish(s.TB, frontDoor, "UNLOCK", false)
		time.Sleep(2 * commandPace)
		return len(s.on("lintel/hall/denied")) > 0
	})
}

// refused sends a command, and checks that it adds just this denial.
func (s *site) refused(why reason, payload string, retain bool) {
	s.Helper()
	want := append(s.denials(), why)
	s.client.Publish(s.TB, frontDoor, payload, retain)
	s.until(func() bool { return len(s.denials()) >= len(want) })
	require.Equal(s, want, s.denials(), payload)
}

func (s *site) obeys(payload string, want ...string) {
	s.Helper()
	s.client.Publish(s.TB, frontDoor, payload, false)
	s.until(func() bool { return len(read(s, &s.obeyed)) >= len(want) })
	require.Equal(s, want, read(s, &s.obeyed))
}

func TestOnlyAFreshCommandOpensAndOnlyOnce(t *testing.T) {
	for name, use := range map[string]func(*site){"mosquitto": func(s *site) { s.useMosquitto() }, "embedded": (*site).useEmbedded} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			use(s)
			s.start(time.Hour)
			s.awaitListening()

			s.refused(expired, order("unlock", "late", -time.Millisecond), false)
			s.refused(tooFarAhead, order("unlock", "early", time.Minute), false)
			s.refused(retained, order("unlock", "kept", maxAhead), true)
			s.change(func() { s.untrusted = true })
			s.refused(clockUntrusted, order("unlock", "blind", maxAhead), false)
			s.change(func() { s.untrusted = false })

			good := order("unlock", "good", maxAhead)
			s.obeys(good, "unlock front")
			s.refused(repeated, good, false)
			s.refused(repeated, order("unlock", "good", maxAhead), false)
			s.obeys(order("lock", "shut", maxAhead), "unlock front", "lock front")
			s.change(func() { s.doors[0].RemoteUnlock = false })
			s.refused(remoteOff, order("lock", "off", maxAhead), false)
		})
	}
}

func TestWhatIsNoCommandIsMalformed(t *testing.T) {
	for _, payload := range []string{
		`UNLOCK`, `"unlock"`, `null`, `{}`, `{"action":"unlock"}`, `{"action":"unlock","id":"1"}`,
		`{"action":"unlock","id":"1","expires":"2027-01-02T12:00:05"}`, `{"action":"unlock","id":"1","expires":1798891205}`,
		order("unlock", "", time.Second), order("toggle", "1", time.Second), order("", "1", time.Second), order("unlock", "1", time.Second) + "x",
	} {
		_, ok := parseCommand([]byte(payload))
		require.False(t, ok, payload)
	}
}

func TestARestartRepeatsNoCommand(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.useMosquitto()
	s.start(time.Hour)
	s.awaitListening()
	good := order("unlock", "good", maxAhead)
	s.obeys(good, "unlock front")
	s.stop()
	s.client.Publish(t, frontDoor, order("unlock", "while away", maxAhead), false)
	s.client.Publish(t, frontDoor, order("unlock", "kept", maxAhead), true)

	s.start(0)
	s.until(func() bool { return len(s.denials()) > 0 })
	s.refused(justStarted, good, false)
	require.Equal(t, []reason{retained, justStarted}, s.denials())
	require.Equal(t, []string{"unlock front"}, read(s, &s.obeyed))
	s.until(func() bool { return s.retained()[frontDoor] == "" })
}

// BenchmarkCommand times a command from its publishing, through mosquitto, to the door.
func BenchmarkCommand(b *testing.B) {
	s := newSite(b)
	s.useMosquitto()
	s.start(time.Hour)
	s.awaitListening()
	client := paho.NewClient(s.client.Options(b))
	require.NoError(b, mqtttest.Await(client.Connect()))
	defer client.Disconnect(1000)
	var took []time.Duration
	for b.Loop() {
		time.Sleep(2 * commandPace)
		began := time.Now()
		client.Publish(frontDoor, 0, false, order("unlock", began.String(), maxAhead))
		s.until(func() bool { return read(s, &s.unlocked).After(began) })
		took = append(took, read(s, &s.unlocked).Sub(began))
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
}
