package homeassistant

import (
	"encoding/json"
	"maps"
	"strings"
	"time"

	"lintel/agent/access"
)

const (
	// maxAhead is how far off a command's expiry may be. The template gives half
	// of it, so the two clocks may differ by as much either way.
	maxAhead        = 10 * time.Second
	commandTemplate = `{{ {'action': value | lower, 'id': utcnow().timestamp() ~ '-' ~ range(100000) | random, ` +
		`'expires': (utcnow() + timedelta(seconds=5)).isoformat()} | to_json }}`
	maxIDBytes = 128
)

// The actions of a command.
const (
	unlockAction = "unlock"
	lockAction   = "lock"
)

// reason is why a command is refused, as its denied event says. It is empty for one that is not.
type reason string

const (
	malformed      reason = "command_malformed"
	retained       reason = "command_retained"
	repeated       reason = "command_repeated"
	expired        reason = "command_expired"
	tooFarAhead    reason = "command_too_far_ahead"
	unconfirmed    reason = "command_unconfirmed"
	remoteOff      reason = "remote_unlock_off"
	justStarted    reason = "just_started"
	clockUntrusted reason = reason(access.ClockUntrusted)
)

type command struct {
	Action  string    `json:"action"`
	ID      string    `json:"id"`
	Expires time.Time `json:"expires"`
}

func parseCommand(payload []byte) (c command, ok bool) {
	err := json.Unmarshal(payload, &c)
	c.Action = strings.ToLower(c.Action)
	return c, err == nil && (c.Action == unlockAction || c.Action == lockAction) && c.ID != "" && len(c.ID) <= maxIDBytes && !c.Expires.IsZero()
}

// ledger admits each command once. It needs no disk: what an earlier run
// admitted expires within maxAhead of this run's start, and all such are refused.
type ledger struct {
	expiries map[string]time.Time // by id
	// forgotten is the latest expiry that has left expiries. It matters once the clock is set back.
	forgotten time.Time
}

// admit judges a command at a trusted time, when the daemon has run for uptime.
func (l *ledger) admit(c command, now time.Time, uptime time.Duration) reason {
	maps.DeleteFunc(l.expiries, func(_ string, expiry time.Time) bool {
		if expiry.Before(now) && expiry.After(l.forgotten) {
			l.forgotten = expiry
		}
		return expiry.Before(now)
	})
	_, known := l.expiries[c.ID]
	switch left := c.Expires.Sub(now); {
	case left <= 0:
		return expired
	case left > maxAhead:
		return tooFarAhead
	case known || !c.Expires.After(l.forgotten):
		return repeated
	case left+uptime <= maxAhead:
		return justStarted
	}
	l.expiries[c.ID] = c.Expires
	return ""
}
