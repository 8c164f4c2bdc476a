package config

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/door"
	"lintel/agent/door/ask"
)

const frontDoor = "doors:\n  - name: front\n    camera: porch\n    asks: face\n"

func TestADoorsDefaults(t *testing.T) {
	c, err := parse(frontDoor + "  - {name: back, asks: any, near: 0, attentive: false, held_open_seconds: 0, forced_alarm: false}")
	require.NoError(t, err)
	front, back := c.Doors[0], c.Doors[1]
	require.Equal(t, ask.Settings{Kind: ask.Face, Near: 0.08, Attentive: true, CoolDown: 3 * time.Second}, front.Asking())
	require.Equal(t, door.Settings{UnlockFor: 5 * time.Second, HeldOpenAfter: 30 * time.Second, ForcedAlarm: true}, front.Timing())
	require.False(t, front.RemoteUnlock)
	require.Empty(t, front.Outputs())
	require.Equal(t, ask.Settings{Kind: ask.Any, CoolDown: 3 * time.Second}, back.Asking())
	require.Equal(t, door.Settings{UnlockFor: 5 * time.Second}, back.Timing())
}

func TestADoorsMistakesAreRefusedWithTheirLine(t *testing.T) {
	const lock, panel = "    lock: {line: GPIO17, active: high}\n", "    wiegand_out: {d0: GPIO5, d1: GPIO6, active: high, bits: 26}\n"
	for text, message := range map[string]string{
		"doors:\n  - {name: front, camera: porch}":          "line 2: doors.asks: say what the door asks for",
		"doors:\n  - {name: Front door, asks: any}":         "line 2: doors.name: a door needs a name",
		"doors:\n  - {name: a, asks: face}":                 "line 2: doors.camera: name the camera",
		"doors:\n  - {name: a, asks: face+pin}":             `line 2: doors.asks: "face+pin" is not one of`,
		"doors: [{name: a, camera: b, asks: face_and_pin}]": "doors.asks: a PIN or a card needs a `reader`",

		frontDoor + "    lock: {line: GPIO17}":                        "line 5: doors.lock: active: ",
		frontDoor + "    lock:":                                       "line 5: doors.lock: line: ",
		frontDoor + "    osdp:":                                       "line 5: doors.osdp: give the serial port",
		frontDoor + "    button:":                                     "line 5: doors.button.pin: a button needs",
		frontDoor + "    button: {topic: bell/#}":                     "line 5: doors.button.topic: ",
		frontDoor + "    button: {topic: bell, seconds: 900}":         "line 5: doors.button.seconds: 900 is not between",
		frontDoor + "    unlock_seconds: 0":                           "line 5: doors.unlock_seconds: 0 is not between",
		frontDoor + "    near: 8":                                     "line 5: doors.near: ",
		frontDoor + "    near: .nan":                                  "line 5: doors.near: ",
		frontDoor + "    stay_open: often":                            "line 5: doors.stay_open: ",
		frontDoor + "    reader: {d0: GPIO5, d1: GPIO6, active: low}": "line 5: doors.reader: a door that asks for a face alone",
		frontDoor + lock + panel:                                      "line 6: doors.wiegand_out: the door already opens by `lock`",
		frontDoor + panel + "    remote_unlock: true":                 "line 6: doors.remote_unlock: the panel runs this door",
		frontDoor + lock + "    exit: {line: gpio17, active: low}":    "line 1: doors: the line GPIO17 is used twice",
		frontDoor + "  - {name: front, asks: any}":                    "line 1: doors: the name front is used twice",
		frontDoor + "  - {name: back, asks: any, camera: porch}":      "line 1: doors: the camera porch is used twice, by front and by back",
	} {
		_, err := parse(text)
		require.ErrorContains(t, err, message, text)
	}
}

func TestTwoDoorsNeverShareARelay(t *testing.T) {
	for relays, shared := range map[[2]string]bool{
		{"kind: shelly, url: 'http://Gate.lan:80/'", "kind: shelly, url: gate.lan, channel: 0"}: true,
		{"kind: tasmota, topic: gate", "kind: tasmota, topic: gate, channel: 1"}:                true,
		{"kind: esphome, topic: gate", "kind: esphome, topic: gate, entity: unlock"}:            true,
		{"kind: shelly, url: gate.lan", "kind: shelly, url: gate.lan, channel: 1"}:              false,
		{"kind: esphome, topic: gate", "kind: esphome, topic: gate, entity: back"}:              false,
		{"kind: tasmota, topic: gate", "kind: tasmota, topic: shed"}:                            false,
	} {
		_, err := parse("doors: [{name: a, asks: any, relay: {" + relays[0] + "}}, {name: b, asks: any, relay: {" + relays[1] + "}}]")
		if shared {
			require.ErrorContains(t, err, "is used twice, by a and by b", relays)
		} else {
			require.NoError(t, err, relays)
		}
	}
}

func TestAPolarityIsNeverGuessed(t *testing.T) {
	for _, word := range []string{"NC", "NO", "on", "true", "1", "closed"} {
		_, err := parse(frontDoor + "    contact: {line: GPIO27, active: " + word + "}")
		require.Regexp(t, "is not one of high, low$", err)
	}
}
