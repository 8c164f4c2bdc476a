package homeassistant

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/agent/health"
)

var awkward = []string{"Mr. O'Néil", "李", "王", "a/b + #", "🚪", "unknown", "None", "{{ 1 }}"}

func (s *site) match(camera string, ago time.Duration) event.Event {
	e := event.New(event.Match, s.device, time.Now().Add(-ago))
	e.Camera, e.Person = camera, &event.Person{ID: "p1", Name: read(s, &s.names)["p1"]}
	s.Journal.Append(e)
	return e
}

func (s *site) awaitState(key, want string) {
	s.Helper()
	latest(s, s.topics.state, func(st state) bool { return st.States[key] == want })
}

func started(t *testing.T) *site {
	t.Parallel()
	s := newSite(t)
	s.useMosquitto()
	s.start(0)
	return s
}

func TestNoNameReachesATopicOrAnID(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.useMosquitto()
	s.device, s.cameras, s.doors = "Küche 2.0", awkward, nil
	s.start(0)
	config := latest(s, s.topics.config, func(discovery) bool { return true })
	require.Len(t, config.Components, 2+2*len(awkward), "no two names share an entity")
	for key, c := range config.Components {
		require.Regexp(t, `^\w+$`, key+c.UniqueID)
	}
	require.NotContains(t, s.on(s.topics.config)[0], "object_id", "Home Assistant has retired that key")

	for _, name := range awkward {
		s.change(func() { s.names = map[string]string{"p1": name} })
		s.match(name, 0)
		latest(s, s.topics.events(key(recognitionKind, name)), func(e entityEvent) bool { return e.EventType == "match" && e.Person.Name == name })
		last := latest(s, s.topics.lastPerson, func(l lastSeen) bool { return l.Seen.Person.Name == name })
		require.Contains(t, last.State, name)
		require.NotContains(t, []string{"unknown", "None"}, last.State)
	}
	for _, m := range s.witness.Messages() {
		require.Regexp(t, `^(homeassistant(/\w+)+|lintel/Küche 2\.0/\w+)$`, m.Topic)
	}
}

func TestStatesFollowTheSite(t *testing.T) {
	s := started(t)
	s.awaitState(key("lock", "front"), locked)
	s.awaitState(key("occupancy", "porch"), off)
	s.awaitState("problem", off)

	s.change(func() { s.doors[0].State = event.DoorState{Open: true, HeldOpen: true} })
	s.SawFace("porch")
	for key, want := range map[string]string{
		key("occupancy", "porch"): on, key("lock", "front"): unlocked,
		key("contact", "front"): on, key("held_open", "front"): on, key("forced_open", "front"): off,
	} {
		s.awaitState(key, want)
	}
	s.occupancy.seen.Store("porch", time.Now().Add(-linger))
	s.awaitState(key("occupancy", "porch"), off)

	s.change(func() { s.faults = []health.Fault{{Part: health.Part{Name: "camera", Camera: "porch"}}} })
	s.awaitState("problem", on)
	s.awaitState(key("occupancy", "porch"), unknown)
}

func TestAnEventIsNeverShownLate(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	m := s.useMosquitto()
	s.start(0)
	s.witness.Close()
	m.Kill()
	s.until(func() bool { return !s.MQTT.Connected() })
	s.match("porch", 0)
	s.until(func() bool { return s.lastPerson.event.Load() != nil })
	m.Start()
	s.witness = m.Subscribe("#")
	s.until(s.MQTT.Connected)

	s.match("porch", event.Lifetime)
	fresh, topic := s.match("porch", 0), s.topics.events(key(recognitionKind, "porch"))
	s.witness.WaitFor(topic, fresh.ID)
	require.Len(t, s.on(topic), 1)
	require.NotContains(t, s.retained(), topic)
}

func TestTheLastPersonFollowsTheGalleryAndIsNeverRetained(t *testing.T) {
	s := started(t)
	s.match("porch", 0)
	latest(s, s.topics.lastPerson, func(l lastSeen) bool { return l.State == "Ada" && l.Seen.Camera == "porch" })
	require.NotContains(t, fmt.Sprint(s.retained()), "Ada")
	s.change(func() { s.names = map[string]string{"p1": "Grace"} })
	latest(s, s.topics.lastPerson, func(l lastSeen) bool { return l.State == "Grace" })
	s.change(func() { s.names = nil })
	latest(s, s.topics.lastPerson, func(l lastSeen) bool { return l == lastSeen{State: unknown} })
}

func TestWhatWasRemovedWhileStoppedGoesAway(t *testing.T) {
	s := started(t)
	lock := key("lock", "front")
	latest(s, s.topics.config, func(d discovery) bool { return d.Components[lock].CommandTopic == frontDoor })
	s.stop()
	s.doors = nil
	s.useMosquitto() // which, like the embedded broker, remembers nothing
	s.start(0)
	config := latest(s, s.topics.config, func(discovery) bool { return true })
	require.Equal(t, component{Platform: "lock"}, config.Components[lock])

	s.until(func() bool {
		s.client.Publish(t, birthTopic, "online", false)
		return strings.Contains(fmt.Sprint(s.on(s.topics.config)), frontDoor)
	})
	latest(s, s.topics.config, func(d discovery) bool { return len(d.Components) == 4 })
}

func TestABirthBringsEverythingAgain(t *testing.T) {
	s := started(t)
	s.awaitState("problem", off)
	s.until(func() bool {
		s.client.Publish(t, birthTopic, "online", false)
		return len(s.on(s.topics.config)) > 3 && len(s.on(s.topics.state)) > 3
	})
}

func TestSwitchingOffLeavesNothingOnTheBroker(t *testing.T) {
	s := started(t)
	s.until(func() bool { return len(s.retained()) == 3 })
	s.stop()
	s.disabled = true
	s.start(0)
	s.until(func() bool { return len(s.retained()) == 1 })
	require.Contains(t, s.retained(), "lintel/hall/status")
}
