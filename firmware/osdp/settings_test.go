package osdp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/secret"
)

func TestBadSettingsAreNamed(t *testing.T) {
	const port = "/dev/ttyUSB0"
	for _, c := range []struct {
		key string
		Settings
	}{
		{"", Settings{}},
		{"", Settings{Port: port, Address: 126, Baud: 230400, Bits: 34, Commissioning: true}},
		{"port", Settings{Address: 1}},
		{"port", Settings{Port: "ttyUSB0"}},
		{"address", Settings{Port: port, Address: 127}},
		{"baud", Settings{Port: port, Baud: 4800}},
		{"bits", Settings{Port: port, Bits: 37}},
		{"key", Settings{Port: port, Key: secret.New(siteKey[2:])}},
		{"key", Settings{Port: port, Key: secret.New("303132333435363738393A3B3C3D3E3F")}},
		{"commissioning", Settings{Port: port, Key: secret.New(siteKey), Commissioning: true}},
	} {
		key, err := c.Check()
		require.Equal(t, c.key, key)
		require.Equal(t, key != "", err != nil)
	}
}

func TestAKeyAsPanelsShowIt(t *testing.T) {
	for _, text := range []string{strings.ToUpper(siteKey), "0x" + siteKey, "7c 1e 5a 90 d3 b8 f2 46 6e 0b 9d c1 a4 35 7f 82", "7C1E5A90-D3B8F246:6E0B9DC1-A4357F82"} {
		key, err := parseKey(secret.New(text))
		require.NoError(t, err)
		require.Equal(t, unhex(siteKey), key)
	}
}

func TestWhoeverSpokeLastIsObeyed(t *testing.T) {
	const thirdKey = "5d02b7e9416cfa83d0297b5ec1846fa3"
	m := memory{filepath.Join(t.TempDir(), "osdp", "front.json"), Settings{Address: 1, Key: secret.New(siteKey)}}
	expect := func(want line, key string) {
		t.Helper()
		id, err := m.load()
		require.NoError(t, err)
		require.Equal(t, want, id.line)
		require.Equal(t, key, id.key.Reveal())
	}
	expect(line{1, 9600}, siteKey)
	require.NoError(t, m.save(identity{line{2, 38400}, secret.New(otherKey)}))
	expect(line{2, 38400}, otherKey)

	m.settings.Address = 3
	expect(line{3, 38400}, otherKey)
	m.settings.Key = secret.New(thirdKey)
	expect(line{3, 38400}, thirdKey)
	m.settings = Settings{Address: 1, Baud: 19200, Commissioning: true}
	expect(line{1, 19200}, thirdKey)
}

func FuzzMemory(f *testing.F) {
	for _, seed := range []string{"", "{}", "null", `{"line":{"baud":9600},"key":"` + siteKey + `"}`, `{"line":{"baud":9600},"key":"7c"}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		m := memory{file: filepath.Join(t.TempDir(), "front.json")}
		require.NoError(t, os.WriteFile(m.file, text, 0o600))
		id, err := m.load()
		if err != nil {
			require.ErrorContains(t, err, "is damaged")
			return
		}
		require.True(t, id.valid())
		_, err = parseKey(id.key)
		require.NoError(t, err)
	})
}
