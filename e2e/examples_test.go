//go:build homeassistant

package e2e

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/testkit"
	"lintel/testkit/mqtttest"
)

func example(name string) string { return filepath.Join(testkit.Root(), "docs", "examples", name) }

// tryExample checks a listener of grants, whose output holds heard once unlock has worked.
func tryExample(t *testing.T, heard string, start func(s *site, port string) (listener *process, unlock func())) {
	s := newSite(t)
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{})
	relay, unlocks := s.countingRelay()
	s.configure("doors: [{name: front, asks: any, remote_unlock: true, " + relay + "}]\n")
	s.serveDoors("--mqtt", broker.URL())
	_, port, err := net.SplitHostPort(broker.Addr)
	require.NoError(t, err)
	listener, unlock := start(s, port)

	s.eventually("it shows a fresh grant", func() bool {
		broker.Client().Publish(t, "lintel/hall/granted", grantAt("side", "Ada", 2*time.Second), false)
		return strings.Contains(listener.output(), "Ada")
	})
	broker.Client().Publish(t, "lintel/hall/granted", grantAt("side", "Tardy", -time.Millisecond), false)
	broker.Client().Publish(t, "lintel/hall/granted", grantAt("side", "Hasty", time.Hour), false)
	unlock()
	s.eventually("it shows the daemon's grant", func() bool { return strings.Contains(listener.output(), heard) && unlocks.Load() == 1 })
	require.NotRegexp(t, "Tardy|Hasty", listener.output())
}

func TestExampleScripts(t *testing.T) {
	tryExample(t, "front mqtt\n", func(s *site, port string) (*process, func()) {
		c := exec.Command(example("grants.sh"), "-h", "127.0.0.1", "-p", port)
		c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		listener := s.peer(c)
		t.Cleanup(func() { require.NoError(t, syscall.Kill(-c.Process.Pid, syscall.SIGKILL)) })
		return listener, func() {
			output, err := exec.Command(example("unlock.sh"), "hall", "front", "-h", "127.0.0.1", "-p", port).CombinedOutput()
			require.NoError(t, err, "%s", output)
		}
	})
}

func TestExampleNodeRED(t *testing.T) {
	tryExample(t, "method: 'remote'", func(s *site, port string) (*process, func()) {
		flow := s.lay("node-red/flows.json", strings.NewReplacer(`"1883"`, `"`+port+`"`, "localhost", "127.0.0.1").Replace(s.textOf(example("node-red.json"))))
		c := exec.Command(os.Getenv("NODE_RED"), "--no-telemetry", "--userDir", filepath.Dir(flow), "-D", "uiHost=127.0.0.1", "--port", "1880", flow)
		return s.peer(c), func() {
			response, err := http.Post("http://127.0.0.1:1880/inject/press", "", nil)
			require.NoError(t, err)
			defer response.Body.Close()
			require.Equal(t, http.StatusOK, response.StatusCode)
		}
	})
}
