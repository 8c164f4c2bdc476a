package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func parse(text string) (Config, error) {
	c := Default()
	err := decoder{"/etc/lintel/lintel.yaml"}.decode([]byte(text), &c)
	return c, err
}

func TestAnEmptyFileGivesTheDefaults(t *testing.T) {
	for _, text := range []string{"", "# nothing\n", "---\n", "\ufeff\r\n", "mqtt:\n  # url: later\n"} {
		c, err := parse(text)
		require.NoError(t, err)
		require.Equal(t, Default(), c)
	}
}

func TestValues(t *testing.T) {
	c, err := parse(`
device: hall
data_dir: data
recognition: {min_face: "64"}
cameras:
  - {name: front, url: "rtsp://127.0.0.1/a", user: 007, password: &shared 0123}
  - url: usb:0
mqtt: {url: "mqtt://127.0.0.1", user: no, password: *shared}
`)
	require.NoError(t, err)
	require.Equal(t, Path("/etc/lintel/data"), c.DataDir)
	require.Equal(t, Default().Recognition.Precision, c.Recognition.Precision)
	require.Equal(t, 64, c.Recognition.MinFace)
	require.Equal(t,
		[]string{"hall", "front", "camera2", "007", "0123", "no", "0123"},
		[]string{c.Device, c.Cameras[0].Name, c.Cameras[1].Name, c.Cameras[0].User, c.Cameras[0].Password.Reveal(), c.MQTT.User, c.MQTT.Password.Reveal()})
}

func TestMistakesAreRefusedWithTheirLine(t *testing.T) {
	for text, message := range map[string]string{
		"device: a\ncamera:\n":                         `line 2: unknown key "camera"; did you mean "cameras"?`,
		"mqtt:\n  username: a":                         `line 2: mqtt: unknown key "username"; did you mean "user"?`,
		"min_face: 60":                                 `line 1: unknown key "min_face"; it belongs`,
		"recognition:\n  precision: int9":              `line 2: recognition.precision: "int9" is not one of auto, int8, float, dynamic; did you mean "int8"?`,
		"\nthreads: many":                              `line 2: threads: "many" is not a whole number`,
		"threads: 1.5":                                 `line 1: threads: "1.5" is not a whole number`,
		"recognition:\n\n  min_face: 3":                "line 3: recognition.min_face: 3 is not between 24 and 1000 pixels",
		"device: a/b":                                  `line 1: device: the device name "a/b" cannot be part of an MQTT topic`,
		"device: a\ndevice: b":                         "line 2: device: already set on line 1",
		"cameras:\n  url: usb:0":                       "line 2: cameras: expected a list",
		"cameras:\n  - name: a":                        "line 2: cameras.url: a camera needs a url",
		"cameras: [{url: a}, {url: b, name: camera1}]": `two cameras are named "camera1"`,
		"mqtt:\n  user: a":                             "need the broker's url",
		"listen: 8080":                                 `line 1: listen: "8080" is not a host and port`,
		"device: a\n---\ndevice: b":                    "line 2: a second document",
		"mqtt:\n\turl: a":                              "line 2: found character that cannot start any token (indent with spaces",
	} {
		_, err := parse(text)
		require.ErrorContains(t, err, message)
		require.ErrorContains(t, err, "lintel.yaml")
	}
}

func TestAnUnquotedPasswordIsReadWholeOrRefusedUnseen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[!-&(-~]{1,2}hunter[!-&(-~]{0,2}2`).Draw(t, "password")
		const file = "mqtt:\n  url: mqtt://127.0.0.1\n  user: a\n  password: %s\n"
		if c, err := parse(fmt.Sprintf(file, password)); err != nil {
			require.NotContains(t, err.Error(), "hunter")
		} else {
			require.Equal(t, password, c.MQTT.Password.Reveal())
		}
		c, err := parse(fmt.Sprintf(file, "'"+password+"'"))
		require.NoError(t, err)
		require.Equal(t, password, c.MQTT.Password.Reveal())
	})
}

func TestTheEnvironmentOverridesTheFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "lintel.yaml")
	require.NoError(t, os.WriteFile(file, []byte("data_dir: /from/file\ncache_dir: /from/file"), 0o600))
	t.Setenv("LINTEL_DATA_DIR", "/from/env")
	t.Setenv("LINTEL_CACHE_DIR", "")
	c, err := Load(file)
	require.NoError(t, err)
	require.Equal(t, []Path{"/from/env", "/from/file"}, []Path{c.DataDir, c.CacheDir})

	require.NoError(t, os.WriteFile(file, []byte(strings.Repeat("#", maxFileSize+1)), 0o600))
	_, err = Load(file)
	require.ErrorContains(t, err, "1 MiB")
}

func TestTheFileSaysWhichKeysItSets(t *testing.T) {
	c, err := parse("cameras: [{url: 'usb:0', night_match: false}]\nconsole: {stranger_crops: false, hosts: [lintel]}")
	require.NoError(t, err)
	require.Equal(t, Given{"url", "night_match"}, c.Cameras[0].Given)
	require.True(t, c.Console.Sets("stranger_crops"))
	require.Equal(t, []string{"lintel"}, c.Console.Hosts)
	for text, message := range map[string]string{
		"console: {url: door.example}":                 "console.url: give a scheme",
		"console: {url: 'https://door.example/a'}":     "no path",
		"console: {key: a}":                            "go together",
		"console: {cert: a, key: a, plain_http: true}": "console.plain_http",
		"console: {'': a}":                             "unknown key",
	} {
		_, err := parse(text)
		require.ErrorContains(t, err, message)
	}
}

func TestLeadingZerosChangeNothing(t *testing.T) {
	for text, want := range map[string]int{"012": 12, "009": 9, "00": 0, "0x0c": 12} {
		c, err := parse("threads: " + text)
		require.NoError(t, err)
		require.Equal(t, want, c.Threads)
	}
}
