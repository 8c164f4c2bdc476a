package journal

import (
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
)

// Searching the records' bytes, and their summary, agrees with decoding them, whatever text an event holds.
func FuzzSieve(f *testing.F) {
	f.Add("front", `"door":"back"`, "front", "")
	f.Add(`a","door":"b`, "", "", "b")
	f.Fuzz(func(t *testing.T, camera, reason, wantedCamera, wantedDoor string) {
		if !utf8.ValidString(camera) || !utf8.ValidString(wantedCamera) {
			return // Names are checked before they are stored.
		}
		e := event.Event{Type: event.Unusable, Time: event.Time{Time: time.Now()}, Camera: camera, Reason: reason}
		stored, err := newEntry(e, time.Now())
		require.NoError(t, err)
		filter := Filter{Camera: wantedCamera, Door: wantedDoor}
		scan := filter.scan(0, false)
		require.Equal(t, filter.Allows(e), scan.Sieve(stored.Data))
		require.True(t, !filter.Allows(e) || scan.MayFit(summarise([][]byte{stored.Data})))
	})
}
