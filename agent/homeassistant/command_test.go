package homeassistant

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func newLedger() *ledger { return &ledger{expiries: map[string]time.Time{}} }

func TestNoCommandIsAdmittedTwiceOrLate(t *testing.T) {
	span := func(t *rapid.T, low, high int) time.Duration {
		return time.Duration(rapid.IntRange(low, high).Draw(t, "seconds")) * time.Second
	}
	rapid.Check(t, func(t *rapid.T) {
		l, now, uptime := newLedger(), noon, time.Duration(0)
		var sent []command
		admitted := map[command]bool{}
		offer := func(c command) {
			if l.admit(c, now, uptime) == "" {
				require.False(t, admitted[c])
				require.WithinRange(t, c.Expires, now.Add(1), now.Add(maxAhead))
				admitted[c] = true
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"send": func(t *rapid.T) {
				sent = append(sent, command{unlockAction, rapid.StringMatching("[a-d]").Draw(t, "id"), now.Add(span(t, -2, 14))})
				offer(sent[len(sent)-1])
			},
			"repeat all": func(*rapid.T) {
				for _, c := range sent {
					offer(c)
				}
			},
			"wait": func(t *rapid.T) {
				d := span(t, 0, 6)
				now, uptime = now.Add(d), uptime+d
			},
			"restart": func(*rapid.T) { l, uptime = newLedger(), 0 },
		})
	})
}

func TestSettingTheClockBackRevivesNoCommand(t *testing.T) {
	l, first := newLedger(), command{unlockAction, "1", noon.Add(5 * time.Second)}
	require.Empty(t, l.admit(first, noon, time.Hour))
	require.Equal(t, expired, l.admit(first, noon.Add(time.Minute), time.Hour))
	require.Equal(t, repeated, l.admit(first, noon, time.Hour))
}

func FuzzParseCommand(f *testing.F) {
	f.Add([]byte(`{"action":"UNLOCK","id":"1","expires":"2027-01-02T13:00:05.5+01:00"}`))
	f.Add([]byte(`UNLOCK`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		if c, ok := parseCommand(payload); ok {
			require.Contains(t, []string{unlockAction, lockAction}, c.Action)
			require.NotEmpty(t, c.ID)
			require.NotZero(t, c.Expires)
		}
	})
}
