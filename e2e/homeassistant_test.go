//go:build homeassistant

package e2e

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/testkit"
	"lintel/testkit/gpiotest"
	"lintel/testkit/mqtttest"
	"lintel/testkit/rtspcam"
)

// The blueprints unlock a smart lock, and greet by MQTT.
const withBlueprints = `
mqtt:
  - lock: {name: Gate, command_topic: gate/set}
automation:
  - alias: unlock
    use_blueprint: {path: lintel/unlock-on-grant.yaml, input: {device: hall, door: front, lock: lock.gate}}
  - alias: greet
    use_blueprint:
      path: lintel/on-arrival.yaml
      input:
        recognition: event.hall_porch_recognition
        people: [A]
        actions: [{action: mqtt.publish, data: {topic: greeting, payload: "Hello, {{ person }}"}}]
`

func payloadsOn(subscriber *mqtttest.Subscriber, topic string) (payloads []string) {
	for _, m := range subscriber.Messages() {
		if m.Topic == topic {
			payloads = append(payloads, m.Payload)
		}
	}
	return payloads
}

// grantAt is a grant that did not come from the daemon, and so can be of any age.
func grantAt(door, name string, expires time.Duration) string {
	return fmt.Sprintf(`{"type":"granted","door":%q,"person":{"name":%q},"expires":%q}`,
		door, name, time.Now().Add(expires).UTC().Format("2006-01-02T15:04:05.000Z"))
}

func TestHomeAssistantShowsAVisitAndRunsTheBlueprints(t *testing.T) {
	s := newSite(t)
	s.enrolClipPeople("A", "B")
	broker, camera := mqtttest.StartMosquitto(t, mqtttest.Config{}), rtspcam.New(t, rtspcam.Options{})
	witness := broker.Subscribe("#")
	relay, _ := s.countingRelay()
	s.configure(fmt.Sprintf("cameras: [{name: porch, url: %q}]\ndoors: [{name: front, camera: porch, asks: face, near: 0, attentive: false, %s}]\n", camera.URL(), relay))
	s.lay("ha/configuration.yaml", withBlueprints)
	for _, name := range []string{"unlock-on-grant.yaml", "on-arrival.yaml"} {
		s.layCopy("ha/blueprints/automation/lintel/"+name, example(name))
	}
	require.Zero(t, s.try("people", "set", "A", "--door", "front").status)
	daemon := s.serve("--mqtt", broker.URL())
	ha := s.startHomeAssistant(broker.Client())

	ha.awaitState("lock.hall_front", "locked")
	ha.awaitState("binary_sensor.hall_porch_occupancy", "off")
	ha.awaitState("binary_sensor.hall_problem", "off")
	ha.awaitState("sensor.hall_last_person", "unknown")
	ha.awaitState("event.hall_front_access", "unknown")
	require.ElementsMatch(t, []string{
		"event.hall_porch_recognition", "binary_sensor.hall_porch_occupancy", "event.hall_front_access", "event.hall_front_activity",
		"lock.hall_front", "binary_sensor.hall_front_lockdown", "sensor.hall_last_person", "binary_sensor.hall_problem",
		"lock.gate", "automation.unlock", "automation.greet",
	}, slices.Collect(maps.Keys(ha.states())))

	for _, grant := range []string{grantAt("front", "late", -time.Second), grantAt("front", "early", time.Hour), grantAt("back", "A", event.Lifetime)} {
		broker.Client().Publish(t, "lintel/hall/granted", grant, false)
	}
	camera.Loop(testkit.Clip(t, "bird"))
	require.Equal(t, "B", ha.awaitEvent("event.hall_porch_recognition", "match").Attributes.Person.Name)
	require.Equal(t, "B", ha.awaitEvent("event.hall_front_access", "denied").Attributes.Person.Name)
	ha.awaitState("binary_sensor.hall_porch_occupancy", "on")
	require.Empty(t, payloadsOn(witness, "gate/set"))

	camera.Loop(testkit.Clip(t, "yes"))
	require.Equal(t, "A", ha.awaitEvent("event.hall_front_access", "granted").Attributes.Person.Name)
	witness.WaitFor("gate/set", "UNLOCK")
	witness.WaitFor("greeting", "Hello, A")
	ha.awaitState("sensor.hall_last_person", "A")

	camera.Stop()
	require.Equal(t, "porch", ha.awaitState("binary_sensor.hall_problem", "on").Attributes.Faults[0].Camera)
	for name, state := range map[string]string{"李 O'Néil {{ 1 }}": "李 O'Néil {{ 1 }}", "unknown": "“unknown”"} {
		require.Zero(t, s.try("people", "rename", "A", name).status)
		require.Equal(t, name, ha.awaitState("sensor.hall_last_person", state).Attributes.Person.Name)
		require.Zero(t, s.try("people", "rename", name, "A").status)
	}
	require.Zero(t, s.try("people", "remove", "A").status)
	require.Empty(t, ha.awaitState("sensor.hall_last_person", "unknown").Attributes.Person)

	// The entity comes back with its old match, which greets nobody.
	greetings := payloadsOn(witness, "greeting")
	require.NotContains(t, greetings, "Hello, B")
	daemon.stop()
	ha.awaitState("event.hall_porch_recognition", "unavailable")
	time.Sleep(event.Lifetime)
	s.serve("--mqtt", broker.URL())
	ha.awaitEvent("event.hall_porch_recognition", "match")
	ha.stop()
	require.Equal(t, greetings, payloadsOn(witness, "greeting"))
}

func TestHomeAssistantUnlocks(t *testing.T) {
	for _, name := range []string{"mosquitto", "embedded"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			front, frontUnlocks := s.countingRelay()
			back, backUnlocks := s.countingRelay()
			s.configure(fmt.Sprintf("doors:\n- {name: front, asks: any, remote_unlock: true, unlock_seconds: 60, %s}\n- {name: back, asks: any, %s}\n", front, back))
			s.lay("ha/configuration.yaml", "")
			var client mqtttest.Client
			if name == "mosquitto" {
				client = mqtttest.StartMosquitto(t, mqtttest.Config{}).Client()
				s.serveDoors("--mqtt", client.URL)
			} else {
				s.serveDoors()
				login := run[struct{ Host, Port, User, Password string }](s, "broker", "--doors")[0]
				client = mqtttest.Client{URL: "mqtt://" + net.JoinHostPort(login.Host, login.Port), User: login.User, Password: login.Password}
			}
			ha := s.startHomeAssistant(client)
			ha.awaitState("lock.hall_back", "locked")
			ha.awaitState("event.hall_back_access", "unknown")

			ha.call("lock.unlock", "lock.hall_back")
			ha.awaitEvent("event.hall_back_access", "denied")
			client.Publish(t, "lintel/hall/door/front/set", "UNLOCK", false)
			require.Equal(t, "command_malformed", ha.awaitEvent("event.hall_front_access", "denied").Attributes.Reason)
			require.Zero(t, frontUnlocks.Load())

			ha.call("lock.unlock", "lock.hall_front")
			require.Equal(t, "remote", ha.awaitEvent("event.hall_front_access", "granted").Attributes.Method)
			ha.awaitState("lock.hall_front", "unlocked")
			s.eventually("the relay is told", func() bool { return frontUnlocks.Load() == 1 })
			ha.call("lock.lock", "lock.hall_front")
			ha.awaitState("lock.hall_front", "locked")
			require.Zero(t, backUnlocks.Load())
			ha.stop()
		})
	}
}

func TestHomeAssistantShowsTheDoorsInputs(t *testing.T) {
	s := newSite(t)
	board, broker := gpiotest.New(t), mqtttest.StartMosquitto(t, mqtttest.Config{})
	s.configure(`doors:
- {name: front, asks: any, held_open_seconds: 1, lock: {line: GPIO17, active: high}, contact: {line: GPIO1, active: high},
   exit: {line: GPIO2, active: high}, tamper: {line: GPIO3, active: high}, fire: {line: GPIO4, active: high}}
`)
	for _, line := range []string{"GPIO1", "GPIO2", "GPIO3", "GPIO4"} {
		board.Line(line).Drive(false)
	}
	s.lay("ha/configuration.yaml", "")
	s.peerBy(board.Start, s.command("serve", "--mqtt", broker.URL()))
	ha := s.startHomeAssistant(broker.Client())

	sensors := map[string][]string{"GPIO1": {"contact", "forced_open"}, "GPIO3": {"tamper"}, "GPIO4": {"fire"}}
	for _, line := range slices.Sorted(maps.Keys(sensors)) { // fire last, as it unlocks
		for _, state := range []string{"off", "on", "off"} {
			board.Line(line).Drive(state == "on")
			for _, sensor := range sensors[line] {
				ha.awaitState("binary_sensor.hall_front_"+sensor, state)
			}
		}
	}
	ha.awaitState("binary_sensor.hall_front_held_open", "off")
	board.Line("GPIO2").Drive(true)
	ha.awaitEvent("event.hall_front_activity", "exit_request")
	ha.awaitState("lock.hall_front", "unlocked")
	board.Line("GPIO2").Drive(false)
	board.Line("GPIO1").Drive(true)
	ha.awaitState("binary_sensor.hall_front_held_open", "on")
	ha.stop()
}

func TestHomeAssistantLosesWhatIsRemoved(t *testing.T) {
	s := newSite(t)
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{})
	s.lay("ha/configuration.yaml", "")
	var daemon *process
	serve := func(yaml string) {
		if daemon != nil {
			daemon.stop()
		}
		s.configure(yaml)
		daemon = s.serve("--mqtt", broker.URL())
	}
	const front = "- {name: front, asks: any, shadow: true}\n"
	camera := fmt.Sprintf("cameras: [{name: 'Hof / 后门 #1', url: %q}]\n", rtspcam.New(t, rtspcam.Options{}).URL())
	serve(camera + "doors:\n" + front + "- {name: back, asks: any, shadow: true}\n")
	ha := s.startHomeAssistant(broker.Client())
	require.Equal(t, "hall Hof / 后门 #1 occupancy", ha.awaitState("binary_sensor.hall_hof_hou_men_1_occupancy", "off").Attributes.Name)
	lacks := func(word string) {
		s.eventually("nothing is left of "+word, func() bool { return !strings.Contains(fmt.Sprint(ha.states()), word) })
	}

	serve("doors:\n" + front + "- {name: back, asks: any, shadow: true}\n")
	lacks("hall_hof")
	ha.awaitState("binary_sensor.hall_back_lockdown", "off")

	ha.stop()
	require.Contains(t, s.textOf(s.path("ha/.storage/core.entity_registry")), "hall_back_lockdown")
	serve("doors:\n" + front)
	ha = s.startHomeAssistant(broker.Client())
	ha.awaitState("binary_sensor.hall_front_lockdown", "off")
	lacks("hall_back")

	serve("home_assistant: {disabled: true}\n")
	lacks("hall_")
	ha.stop()
}
