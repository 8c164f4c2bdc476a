//go:build doors

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/firmware/relay"
	"lintel/firmware/wiegand"
	"lintel/testkit"
	"lintel/testkit/mqtttest"
	"lintel/testkit/relaytest"
)

func cardFrame(t *testing.T, number uint16) wiegand.Frame {
	frame, err := wiegand.NewCard(12, number).Frame(wiegand.Bits26)
	require.NoError(t, err)
	return frame
}

func TestDoorNeverPulsesAndIsRestoredAfterAKill(t *testing.T) {
	t.Parallel()
	const wired = "lock: {line: GPIO17, active: low}, exit: {line: GPIO22, active: low}, unlock_seconds: 100"
	d := newDoorSite(t, "asks: face", wired)
	d.board.Line("GPIO22").Drive(false)
	d.open().stop()
	daemon := d.open()
	d.setDoor("asks: any, buzzer: {line: GPIO18, active: high}", wired)
	d.reload(daemon)
	require.Equal(t, "any", d.front().Asks)
	require.Equal(t, "0", d.board.Line("GPIO18").Trace())
	require.Equal(t, "1", d.lock.Trace(), "not even with the exit button stuck")

	d.must("door", "unlock", "front")
	require.Error(t, d.board.Run(d.command("door", "restore")), "a living daemon keeps its pins")
	d.setDoor("asks: face", wired)
	d.reload(daemon)
	require.False(t, d.board.Line("GPIO18").Held())
	require.Equal(t, "10", d.lock.Trace(), "an unlock outlasts a reload")
	d.setDoor("a slip")
	daemon.kill()
	require.NoError(t, d.board.Run(d.command("door", "restore")))
	require.Equal(t, "101", d.lock.Trace())

	d.setDoor("asks: face", wired)
	daemon = d.open()
	d.expect("health gap true")
	d.must("door", "unlock", "front")
	daemon.stop()
	require.Equal(t, "10101", d.lock.Trace())
	d.expect("granted remote remote", "door unlocked grant", "door locked stop")
}

func TestDoorHeedsItsSwitches(t *testing.T) {
	t.Parallel()
	d := newDoorSite(t, "asks: face, unlock_seconds: 100, held_open_seconds: 1", lockPin, "buzzer: {line: GPIO18, active: high}", "indicator: {line: GPIO19, active: high}",
		"exit: {line: GPIO22, active: low}", "contact: {line: GPIO23, active: high}", "fire: {line: GPIO24, active: high}", "tamper: {line: GPIO25, active: high}")
	contact, fire, tamper, buzzer := d.board.Line("GPIO23"), d.board.Line("GPIO24"), d.board.Line("GPIO25"), d.board.Line("GPIO18")
	contact.Drive(false)
	fire.Drive(false)
	tamper.Drive(false)
	d.must("door", "lockdown", "front")
	daemon := d.open()
	require.Contains(t, d.try("door", "unlock", "front").stderr, "is in lockdown")

	contact.Drive(true)
	d.expect("door opened", "door forced_open", "door held_open")
	require.True(t, buzzer.High())
	require.Contains(t, d.try("status").stdout, "front: locked, open, forced open, held open, lockdown")
	contact.Drive(false)
	d.expect("door closed")
	require.False(t, buzzer.High())

	d.press("GPIO22")
	d.expect("door exit_request", "door unlocked exit")
	require.True(t, d.board.Line("GPIO19").High())
	contact.Drive(true)
	d.expect("door opened")
	contact.Drive(false)
	d.expect("door closed", "door locked closed")

	tamper.Drive(true)
	d.expect("door tamper")
	require.True(t, buzzer.High())
	fire.Drive(true)
	d.expect("door fire", "door unlocked fire")
	fire.Drive(false)
	d.expect("door locked fire")
	require.Equal(t, "01010", d.lock.Trace())

	d.must("door", "end-lockdown")
	daemon.stop()
	require.False(t, d.front().State.Lockdown)

	d.open()
	d.board.Unplug()
	d.expect("health contact true")
}

func TestDoorAsksForASecondFactor(t *testing.T) {
	t.Parallel()
	const settings = "unlock_seconds: 1, " + lockPin + ", " + readerPin
	d := newDoorSite(t, "asks: face_and_pin", settings)
	reader := d.board.Wires("GPIO5", "GPIO6")
	d.admit("A", "B")
	d.must("people", "set", "A", "--card", "12:1001")
	d.must("people", "set", "B", "--card", "12:1002")
	d.setPIN("A", "739204")

	daemon := d.open()
	d.show("A")
	d.expect("match A")
	reader.Type("739205#")
	d.expect("denied A face_and_pin wrong_pin")
	d.letFramesPass()
	d.camera.Stall(true)
	time.Sleep(1500 * time.Millisecond)
	reader.Type("739204#")
	require.Equal(t, "0", d.lock.Trace(), "her face is no longer fresh")
	d.camera.Stall(false)
	d.expect("granted A face_and_pin personal", "door locked timeout")
	daemon.stop()

	d.setDoor("asks: face_and_card", settings)
	daemon = d.open()
	reader.Send(cardFrame(t, 1002))
	d.letFramesPass()
	require.Equal(t, "010", d.lock.Trace(), "the card is not hers")
	reader.Send(cardFrame(t, 1001))
	d.requireCrop(d.expect("denied B face_and_card no_face", "granted A face_and_card personal"))
	d.expect("door locked timeout")
	daemon.stop()

	// No face is near enough to count, as for someone who has not given theirs.
	d.setDoor("asks: any, near: 0.5", settings)
	daemon = d.open()
	reader.Send(cardFrame(t, 9), cardFrame(t, 1002))
	reader.Type("739204#")
	d.expect("denied card unknown_card", "granted B card personal", "granted A pin personal")
	daemon.stop()
	for _, secret := range []string{"739204", "12:100"} {
		require.NotContains(t, daemon.output()+d.try("events", "--json", "--last", "1000").stdout, secret)
	}
}

func TestDoorDropsACardThatWasReadLate(t *testing.T) {
	t.Parallel()
	d := newDoorSite(t, "asks: any", lockPin, readerPin)
	d.must("people", "add", "A", "--door", "front", "--card", "12:1001")
	daemon, reader := d.serve(), d.board.Wires("GPIO5", "GPIO6")
	require.NoError(t, daemon.Process.Signal(syscall.SIGSTOP))
	var status syscall.WaitStatus
	_, err := syscall.Wait4(daemon.Process.Pid, &status, syscall.WUNTRACED, nil)
	require.NoError(t, err)
	reader.Send(cardFrame(t, 1001))
	time.Sleep(2100 * time.Millisecond)
	require.NoError(t, daemon.Process.Signal(syscall.SIGCONT))
	d.expect("health reader true")
	require.Equal(t, "0", d.lock.Trace())
	reader.Send(cardFrame(t, 1001))
	d.expect("granted A card personal")
}

func TestDoorIgnoresPassersByAndOpensForWhoeverComesNear(t *testing.T) {
	t.Parallel()
	d := newDoorSite(t, "asks: face, near: 0.18", lockPin)
	d.admit("A")
	d.open()
	d.show("D")
	d.expect("unknown")
	d.show("A")
	d.expect("match A")
	d.letFramesPass()
	require.Zero(t, d.count(event.Granted, event.Denied))

	d.camera.Loop(testkit.FFmpeg(t, "near.mp4", "-vf crop=320:240:160:0,scale=640:480 -preset ultrafast -crf 18", testkit.Clip(t, clipOf["A"])))
	d.expect("granted A face personal")
	require.Equal(t, "01", d.lock.Trace())
}

func TestDoorRecognisesNobodyBeforeThePress(t *testing.T) {
	t.Parallel()
	d := newDoorSite(t, "asks: face, unlock_seconds: 1", lockPin, "button: {pin: {line: GPIO22, active: low}, topic: porch/bell, payload: ring, seconds: 10}")
	d.admit("A")
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{Persistence: true})
	broker.Client().Publish(t, "porch/bell", "ring", true)
	d.show("A")
	d.open("--mqtt", broker.URL())
	d.eventually("the broker is connected", func() bool { return d.status().Connected })
	// A retained press is replayed at each connection.
	broker.Stop()
	d.expect("health broker true")
	broker.Start()
	d.expect("health broker false")
	broker.Client().Publish(t, "porch/bell", "idle", false)
	d.letFramesPass()
	require.Zero(t, d.count(event.Door, event.Match, event.Granted))
	require.NotContains(t, d.signedInClient().expect(http.StatusOK, "GET /metrics", nil), "lintel_stage_seconds", "no network has run")

	broker.Client().Publish(t, "porch/bell", "ring", false)
	d.expect("door rang", "granted A face personal", "door locked timeout")
	d.press("GPIO22")
	d.expect("door rang", "granted A face personal")
}

func TestDoorInShadowModeDrivesNothing(t *testing.T) {
	t.Parallel()
	d := newDoorSite(t, "asks: face, shadow: true", lockPin)
	d.admit("A")
	d.open()
	d.show("A")
	require.True(t, d.expect("door would_grant A face personal").Shadow)
	require.Contains(t, d.try("door", "unlock", "front").stderr, "shadow mode")
	require.NoError(t, d.board.Run(d.command("door", "restore")))
	require.Zero(t, d.count(event.Granted))
	require.Empty(t, d.lock.Trace())
}

func TestDoorSendsTheCardToAPanel(t *testing.T) {
	t.Parallel()
	d := newDoorSite(t, "asks: face, cool_down_seconds: 60", "wiegand_out: {d0: GPIO5, d1: GPIO6, active: low, bits: 26}")
	d.admit("A", "B")
	d.must("people", "set", "A", "--card", "12:1001")
	d.open()
	d.show("B")
	d.expect("denied B face no_card")
	d.show("A")
	d.expect("door sent A face personal")
	panel := d.board.Wires("GPIO5", "GPIO6")
	d.eventually("the panel has a card", func() bool { return panel.Received().Len == 26 })
	require.True(t, cardFrame(t, 1001) == panel.Received())
	require.Zero(t, d.count(event.Granted), "that is for the panel to say")
}

func TestDoorWorksANetworkRelay(t *testing.T) {
	t.Parallel()
	broker, device := mqtttest.StartMosquitto(t, mqtttest.Config{}), relaytest.New(t, relay.Shelly)
	device.Join(broker.Client(), "gate")
	d := newDoorSite(t, "asks: face, unlock_seconds: 2, cool_down_seconds: 60, relay: {kind: shelly, topic: gate}")
	d.admit("A")
	daemon := d.open("--mqtt", broker.URL())
	// The relay outlives the connection, which a reload replaces.
	d.reload(daemon)
	d.eventually("the relay answers", func() bool { s := d.status(); return s.Connected && len(s.Faults) == 0 })
	d.show("A")
	d.expect("granted A face personal", "door locked timeout")
	d.eventually("the relay has been on", func() bool { return strings.HasSuffix(device.Trace(), "10") })
	before := device.Trace()

	device.Deafen(true)
	d.must("door", "unlock", "front")
	d.expect("health relay true")
	device.Deafen(false)
	d.expect("health relay false")
	require.Equal(t, before, device.Trace(), "an unlock is never sent late")
}

func TestDoorLocksItsRelayBeforeTheBrokerIsLetGo(t *testing.T) {
	t.Parallel()
	const wired = "asks: face, unlock_seconds: 100, relay: {kind: shelly, topic: gate}"
	broker, device := mqtttest.StartMosquitto(t, mqtttest.Config{}), relaytest.New(t, relay.Shelly)
	device.Join(broker.Client(), "gate")
	d := newDoorSite(t, wired)
	daemon := d.open("--mqtt", broker.URL())
	unlock := func() {
		d.eventually("the relay is on", func() bool { return d.try("door", "unlock", "front").status == 0 && device.On() })
	}
	unlock()
	d.setDoor("asks: face")
	d.reload(daemon)
	require.False(t, device.On(), "it has left the configuration")

	d.setDoor(wired)
	d.reload(daemon)
	unlock()
	daemon.stop()
	require.False(t, device.On())
}

func TestDoorKeepsItsLockThroughARefusedReload(t *testing.T) {
	t.Parallel()
	d := newDoorSite(t, "asks: face", lockPin)
	daemon := d.open()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	d.lay("lintel.yaml", fmt.Sprintf("listen: %q\nbroker: {listen: '127.0.0.1:0'}", taken.Addr()))
	require.NoError(t, daemon.Process.Signal(syscall.SIGHUP))
	d.eventually("it serves again", func() bool { return strings.Count(daemon.output(), "serving") == 2 })
	d.expect("health configuration true")
	d.must("door", "unlock", "front")
	require.Equal(t, "01", d.lock.Trace())
}

func TestDoorsOnOneBoardAreApart(t *testing.T) {
	t.Parallel()
	d := newDoorSite(t, "asks: any")
	d.configure(fmt.Sprintf("cameras: [{name: porch, url: %q}, {name: yard, url: %q}]\ndoors:\n", d.camera.URL(), testkit.Clip(t, clipOf["A"])) +
		"  - {name: front, camera: porch, asks: face, " + lockPin + "}\n" +
		"  - {name: back, camera: yard, asks: face, lock: {line: GPIO18, active: high}}\n" +
		"  - {name: shed, camera: none, asks: face, lock: {line: GPIO99, active: high}}\n")
	d.admit("A")
	d.open()
	require.Equal(t, "back", d.expect("denied A face no_rule").Door)
	d.must("door", "lockdown", "back")
	d.show("A")
	require.Equal(t, "front", d.expect("granted A face personal").Door)
	require.Equal(t, "0", d.board.Line("GPIO18").Trace())
	d.eventually("the shed's faults are told", func() bool { return len(d.status().Faults) == 2 })
	require.Regexp(t, `shed: .*no camera named "none".*lock: .*GPIO99`, d.try("door", "list").stdout)
}
