package config

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// A file is refused by name, or gives settings that pass their check.
func FuzzConfig(f *testing.F) {
	f.Add("cameras:\n  - {name: front, url: \"rtsp://127.0.0.1/a\", user: 007, password: &shared 0123}\nmqtt: {url: \"mqtt://127.0.0.1\", user: no, password: *shared}\n")
	for _, page := range []string{"configuration", "cameras", "doors", "mqtt", "osdp", "relays", "wiegand", "delegates"} {
		text, err := os.ReadFile("../../docs/" + page + ".md")
		require.NoError(f, err)
		for _, example := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(text, -1) {
			f.Add(string(example[1]))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := parse(text); err != nil {
			require.ErrorContains(t, err, "lintel.yaml: ")
		} else {
			require.NoError(t, c.Check())
		}
	})
}
