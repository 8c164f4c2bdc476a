package scale

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/testkit"
)

// site is an installation of the built program.
type site struct {
	*testing.B
	dir    string
	daemon *exec.Cmd
	// console and token reach the daemon's API.
	console, token string
}

func newSite(b *testing.B, settings string) *site {
	s := &site{B: b, dir: b.TempDir()}
	s.write("lintel.yaml", []byte("device: hall\nlisten: '127.0.0.1:0'\nbroker: {listen: '127.0.0.1:0'}\n"+settings))
	s.run("setup")
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) write(name string, content []byte) string {
	require.NoError(s, os.WriteFile(s.path(name), content, 0o600))
	return s.path(name)
}

func (s *site) command(args ...string) *exec.Cmd {
	c := exec.Command(testkit.Lintel(), args...)
	c.Env = testkit.Environment(s.dir, testkit.Shared(s, "mirror"))
	return c
}

// timed adds the daemon's share to the processor time that work reports.
func (s *site) timed(work func() time.Duration) cost {
	daemons := func() time.Duration {
		if s.daemon == nil {
			return 0
		}
		return testkit.ProcessorTime(s, s.daemon.Process.Pid)
	}
	before, began := daemons(), time.Now()
	own := work()
	return cost{time.Since(began), own + daemons() - before}
}

// try runs a command whose output goes to the file "output".
func (s *site) try(args ...string) (cost, error) {
	output, err := os.Create(s.path("output"))
	require.NoError(s, err)
	defer output.Close()
	var complaints bytes.Buffer
	c := s.command(args...)
	c.Stdout, c.Stderr = output, &complaints
	took := s.timed(func() time.Duration {
		if err = c.Run(); err != nil {
			err = fmt.Errorf("%v: %w: %s%.300s", args, err, &complaints, s.output())
		}
		return c.ProcessState.UserTime() + c.ProcessState.SystemTime()
	})
	return took, err
}

func (s *site) run(args ...string) cost {
	took, err := s.try(args...)
	require.NoError(s, err)
	return took
}

func (s *site) output() []byte {
	output, err := os.ReadFile(s.path("output"))
	require.NoError(s, err)
	return output
}

// serve returns the cost up to the daemon's first answer.
func (s *site) serve(args ...string) cost {
	if s.token == "" {
		s.run("tokens", "add", "bench", "--role", "admin")
		s.token = strings.TrimSpace(string(s.output()))
	}
	daemon, began := s.command(append([]string{"serve"}, args...)...), time.Now()
	require.NoError(s, daemon.Start())
	s.Cleanup(func() { _ = daemon.Process.Kill() })
	for s.daemon = daemon; ; time.Sleep(2 * time.Millisecond) {
		require.Less(s, time.Since(began), time.Minute, "the daemon does not answer")
		if client, err := api.Dial(s.Context(), s.path("data")); err == nil {
			status, err := api.GetStatus.Call(s.Context(), client, api.None{})
			require.NoError(s, err)
			require.NoError(s, client.Close())
			s.console = strings.TrimSuffix(status.Daemon.Console, "/")
			return cost{time.Since(began), testkit.ProcessorTime(s, daemon.Process.Pid)}
		}
	}
}

func (s *site) stop() {
	require.NoError(s, s.daemon.Process.Signal(syscall.SIGTERM))
	require.NoError(s, s.daemon.Wait())
	s.daemon = nil
}

// megabytes reads the daemon's memory: VmRSS for now, or VmHWM for its most.
func (s *site) megabytes(measure string) int {
	return int(testkit.Megabytes(s, s.daemon.Process.Pid, "status", measure))
}

// call makes a request such as "GET people", with a form of a file and pairs of fields if there are any.
func (s *site) call(answer any, request string, form ...string) cost {
	var kind string
	var body []byte
	if len(form) > 0 {
		kind, body = testkit.Form(s, append([]string{"file"}, form...)...)
	}
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(s.Context(), method, s.console+"/api/v1/"+path, bytes.NewReader(body))
	require.NoError(s, err)
	r.Header.Set("X-Api-Key", s.token)
	r.Header.Set("Content-Type", kind)
	return s.timed(func() time.Duration {
		response, err := http.DefaultClient.Do(r)
		require.NoError(s, err)
		defer response.Body.Close()
		if response.StatusCode >= http.StatusBadRequest {
			complaint, _ := io.ReadAll(response.Body)
			s.Fatalf("%s: %s", request, complaint)
		}
		if answer != nil {
			require.NoError(s, json.NewDecoder(response.Body).Decode(answer))
		}
		_, err = io.Copy(io.Discard, response.Body)
		require.NoError(s, err)
		return 0
	})
}
