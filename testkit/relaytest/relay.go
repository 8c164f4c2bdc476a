// Package relaytest stands in for a network relay with one channel, as each firmware's manual or source describes it.
package relaytest

import (
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"lintel/firmware/relay"
)

// Relay listens for HTTP on a loopback port.
type Relay struct {
	tb     testing.TB
	kind   relay.Kind
	server *httptest.Server

	mu       sync.Mutex
	password string
	deaf     bool
	on       bool
	timer    *time.Timer
	trace    string
	unlocks  []time.Duration
}

// New starts a relay that is off.
func New(tb testing.TB, kind relay.Kind) *Relay {
	r := &Relay{tb: tb, kind: kind, trace: "0"}
	r.server = httptest.NewServer(r)
	tb.Cleanup(r.server.Close)
	return r
}

// URL is its address.
func (r *Relay) URL() string { return r.server.URL }

// Protect makes it ask admin for a password.
func (r *Relay) Protect(password string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.password = password
}

// Deafen makes it ignore every command, or hear again. Its timer runs on.
func (r *Relay) Deafen(deaf bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.deaf = deaf
}

// On reports whether the door is unlocked.
func (r *Relay) On() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.on
}

// Trace is every state so far, such as "010" for one unlock that has ended.
func (r *Relay) Trace() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.trace
}

// Unlocks is the timer that came with each command to switch on.
func (r *Relay) Unlocks() []time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.unlocks
}

// set replaces any timer. The caller holds mu.
func (r *Relay) set(on bool, seconds float64) {
	if on != r.on {
		r.trace += map[bool]string{false: "0", true: "1"}[on]
	}
	if r.on, r.timer = on, nil; !on {
		return
	}
	if seconds <= 0 {
		r.tb.Error("the relay was switched on with no timer")
	}
	lasts := time.Duration(seconds * float64(time.Second))
	r.unlocks = append(r.unlocks, lasts)
	var timer *time.Timer
	timer = time.AfterFunc(lasts, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.timer == timer {
			r.set(false, 0)
		}
	})
	r.timer = timer
}
