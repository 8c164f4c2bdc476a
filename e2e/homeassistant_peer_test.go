//go:build homeassistant

package e2e

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/agent/health"
	"lintel/testkit/mqtttest"
)

// peer starts another's program.
func (s *site) peer(c *exec.Cmd) *process { return s.peerBy((*exec.Cmd).Start, c) }

func (s *site) peerBy(start func(*exec.Cmd) error, c *exec.Cmd) *process {
	interfaces, err := net.Interfaces()
	require.NoError(s, err)
	for _, i := range interfaces {
		require.False(s, i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0, "run these tests offline, with `make test-homeassistant`")
	}
	return s.startBy(start, c)
}

// homeAssistant is a real one, which home_assistant.py runs.
type homeAssistant struct {
	*process
	requests io.WriteCloser
	answers  *json.Decoder
}

type entityState struct {
	State      string
	Attributes struct {
		EventType          string `json:"event_type"`
		Name               string `json:"friendly_name"`
		ID, Reason, Method string
		Person             event.Person
		Faults             []health.Fault
	}
}

// startHomeAssistant keeps its configuration and registries in the site's folder ha.
func (s *site) startHomeAssistant(broker mqtttest.Client) *homeAssistant {
	address, err := url.Parse(broker.URL)
	require.NoError(s, err)
	settings, err := json.Marshal(struct {
		Broker   string      `json:"broker"`
		Port     json.Number `json:"port"`
		Protocol string      `json:"protocol"`
		User     string      `json:"username,omitempty"`
		Password string      `json:"password,omitempty"`
	}{address.Hostname(), json.Number(address.Port()), "5", broker.User, broker.Password})
	require.NoError(s, err)
	c := exec.Command(os.Getenv("HOMEASSISTANT"), "home_assistant.py", s.path("ha"), string(settings))
	requests, err := c.StdinPipe()
	require.NoError(s, err)
	answers, err := c.StdoutPipe()
	require.NoError(s, err)
	h := &homeAssistant{s.peer(c), requests, json.NewDecoder(answers)}
	h.states()
	return h
}

// call calls a service, and returns every entity by its id.
func (h *homeAssistant) call(service, entity string) (states map[string]entityState) {
	require.NoError(h.site, json.NewEncoder(h.requests).Encode(map[string]string{"service": service, "entity": entity}))
	require.NoError(h.site, h.answers.Decode(&states))
	return states
}

func (h *homeAssistant) states() map[string]entityState { return h.call("", "") }

func (h *homeAssistant) await(entity string, want func(entityState) bool) entityState {
	h.site.Helper()
	for deadline := time.Now().Add(mqtttest.Patience); ; time.Sleep(50 * time.Millisecond) {
		states := h.states()
		if want(states[entity]) {
			return states[entity]
		}
		require.True(h.site, time.Now().Before(deadline), "waited in vain for %s, among %+v", entity, states)
	}
}

// awaitState waits for an entity's state, which is empty if there is no such entity.
func (h *homeAssistant) awaitState(entity, want string) entityState {
	h.site.Helper()
	return h.await(entity, func(e entityState) bool { return e.State == want })
}

func (h *homeAssistant) awaitEvent(entity, kind string) entityState {
	h.site.Helper()
	return h.await(entity, func(e entityState) bool { return e.Attributes.EventType == kind })
}

// stop also checks that it has had nothing to warn of.
func (h *homeAssistant) stop() {
	require.NoError(h.site, h.requests.Close())
	require.NoError(h.site, h.Wait())
	require.Empty(h.site, h.output())
}

// countingRelay stands in for an ESPHome relay, and counts its unlocks.
func (s *site) countingRelay() (yaml string, unlocks *atomic.Int32) {
	unlocks = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if value := r.FormValue("value"); value != "0" && value != "-1" {
			unlocks.Add(1)
		}
	}))
	s.Cleanup(server.Close)
	return "relay: {kind: esphome, url: '" + server.URL + "'}", unlocks
}

// serveDoors returns once the daemon will take a command that expires in five seconds.
func (s *site) serveDoors(args ...string) {
	s.serve(args...)
	require.Zero(s, s.try("clock", "confirm").status)
	time.Sleep(time.Until(s.status().Started.Add(7 * time.Second)))
}
