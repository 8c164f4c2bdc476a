//go:build thorough

package fleet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/testkit"
	"lintel/testkit/netfault"
)

// door is a daemon without a camera, behind a network of its own.
type door struct {
	*testing.T
	name, dir string
	// wrongBy is what its clock is off by.
	wrongBy time.Duration
	uplink  *netfault.Proxy
	daemon  *exec.Cmd
	client  *api.Client
}

func newDoor(t *testing.T, name, broker string) *door {
	d := &door{T: t, name: name, dir: t.TempDir(), uplink: netfault.New(t, broker)}
	text := fmt.Sprintf("device: %s\nlisten: '127.0.0.1:0'\nconsole: {webrtc_listen: '127.0.0.1:0'}\nmqtt: {url: 'mqtt://%s'}\n", name, d.uplink.Addr())
	require.NoError(t, os.WriteFile(d.path("lintel.yaml"), []byte(text), 0o600))
	t.Cleanup(func() {
		if d.kill(); t.Failed() {
			log, _ := os.ReadFile(d.path("log")) // absent if it never started
			t.Logf("the end of %s's log:\n%s", name, log[max(0, len(log)-600):])
		}
	})
	return d
}

func (d *door) path(name string) string { return filepath.Join(d.dir, name) }

func (d *door) start() {
	log, err := os.OpenFile(d.path("log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(d, err)
	defer log.Close()
	d.daemon = exec.Command(*program, "serve")
	d.daemon.Env = append(testkit.Environment(d.dir, testkit.Shared(d, "mirror")), fmt.Sprint("WRONG_CLOCK=", d.wrongBy))
	d.daemon.Stderr, d.daemon.SysProcAttr = log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(d, d.daemon.Start())
	testkit.Await(d, patience, d.name+" answers", func() bool {
		d.client, err = api.Dial(d.Context(), d.path("data"))
		return err == nil && call(d, api.GetFleet, api.None{}).Running
	})
	testkit.Await(d, patience, d.name+" shows its clock", func() bool { return d.find(d.path("log"), servingAt) != "" })
	shown, err := time.Parse(time.RFC3339, d.find(d.path("log"), servingAt))
	require.NoError(d, err)
	require.WithinDuration(d, time.Now().Add(d.wrongBy), shown, 3*patience)
}

const servingAt = `time=(\S+) level=INFO msg=serving`

// find returns what the pattern's group first matches in a file.
func (d *door) find(path, pattern string) string {
	text, err := os.ReadFile(path)
	require.NoError(d, err)
	if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}

func (d *door) resident() string {
	return fmt.Sprintf("%.0f MB", testkit.Megabytes(d, d.daemon.Process.Pid, "status", "VmRSS"))
}

// kill is kill -9.
func (d *door) kill() {
	if d.daemon != nil {
		require.NoError(d, d.daemon.Process.Kill())
		_ = d.daemon.Wait() // the error names the signal
		d.daemon = nil
	}
}

func call[In, Out any](d *door, op api.Operation[In, Out], in In) Out {
	d.Helper()
	out, err := op.Call(d.Context(), d.client, in)
	require.NoError(d, err, d.name)
	return out
}
