package mqtt

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/secret"
)

// A broker's address loses its login; a topic that passes has no wildcard.
func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"mqtt://ada:p@ss@10.0.0.2", "SSL://[::1]:8883/", "wss://broker/mqtt?a=b", "lintel/hall/match", "lintel/hall/door/front/command", "$SYS/#"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if e, err := parseURL(secret.New(text)); err == nil {
			require.Nil(t, e.url.User)
			require.NotEmpty(t, e.url.Port())
			require.Contains(t, []string{"mqtt", "mqtts", "ws", "wss"}, e.url.Scheme)
		}
		if ValidateTopic(text) == nil {
			require.False(t, strings.ContainsAny(text, "+#\x00") || text[0] == '$')
		}
		if ValidateDevice(text) == nil {
			backlog, fresh := BacklogFor(Topic(text, "match"))
			require.True(t, fresh && backlog == BacklogTopic(text) && ValidateTopic(backlog) == nil)
		}
		if backlog, fresh := BacklogFor(text); fresh {
			_, again := BacklogFor(backlog)
			require.False(t, again || IsDoorTopic(text))
		}
	})
}
