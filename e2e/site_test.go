// Package e2e tests the binaries that `make build` leaves in bin.
package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/agent/event"
	"lintel/testkit"
)

var program = testkit.Lintel()

// site is an installation with a data folder of its own.
type site struct {
	*testing.T
	dir     string
	env     []string
	program string
	// launch starts a command in the background.
	launch func(*exec.Cmd) error
}

// bareSite has no way to get the networks.
func bareSite(t *testing.T) *site {
	s := &site{T: t, dir: t.TempDir(), program: program, launch: (*exec.Cmd).Start}
	s.env = testkit.Environment(s.dir, t.TempDir())
	s.configure("")
	return s
}

func newSite(t *testing.T) *site {
	s := bareSite(t)
	s.env = append(s.env, "LINTEL_MIRROR="+testkit.Shared(t, "mirror"))
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) dataset(path ...string) string {
	return testkit.Shared(s.T, append([]string{"datasets"}, path...)...)
}

func (s *site) glob(pattern string) []string {
	files, err := filepath.Glob(s.dataset(pattern))
	require.NoError(s, err)
	require.NotEmpty(s, files, pattern)
	return files
}

func (s *site) configure(yaml string) {
	s.lay("lintel.yaml", "device: hall\nlisten: '127.0.0.1:0'\nbroker: {listen: '127.0.0.1:0'}\n"+yaml)
}

func (s *site) command(args ...string) *exec.Cmd {
	c := exec.Command(s.program, args...)
	c.Env = s.env
	return c
}

type outcome struct {
	status         int
	stdout, stderr string
}

func (s *site) try(args ...string) outcome {
	var stdout, stderr bytes.Buffer
	c := s.command(args...)
	c.Stdout, c.Stderr = &stdout, &stderr
	if err := c.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(s, err, "run `make build` first")
	}
	return outcome{c.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// must returns what a command prints, which must succeed.
func (s *site) must(args ...string) string {
	s.Helper()
	o := s.try(args...)
	require.Zero(s, o.status, "%v: %s%s", args, o.stdout, o.stderr)
	return o.stdout
}

// run returns the JSON lines of a command that must succeed.
func run[T any](s *site, args ...string) []T {
	s.Helper()
	return decode[T](s, s.must(append(args, "--json")...))
}

func decode[T any](t require.TestingT, lines string) (values []T) {
	for line := range strings.Lines(lines) {
		var v T
		require.NoError(t, json.Unmarshal([]byte(line), &v), line)
		values = append(values, v)
	}
	return values
}

type fileResult struct {
	File, Error string
	Person      event.Person
	Added       int
}

func (s *site) enrolClipPeople(names ...string) {
	for _, name := range names {
		run[fileResult](s, "enroll", name, s.glob("clip_people/" + name + "/*")[0])
	}
}

func matched(events []event.Event) (names []string) {
	for _, e := range events {
		if e.Type == event.Match {
			names = append(names, e.Person.Name)
		}
	}
	return names
}

func types(events []event.Event) (kinds []event.Type) {
	for _, e := range events {
		kinds = append(kinds, e.Type)
	}
	return kinds
}

// process is a command in the background.
type process struct {
	*exec.Cmd
	site *site
	log  string
}

func (s *site) start(args ...string) *process { return s.startBy(s.launch, s.command(args...)) }

// startBy sends a command's output to its log, unless that is taken.
func (s *site) startBy(launch func(*exec.Cmd) error, c *exec.Cmd) *process {
	log, err := os.CreateTemp(s.dir, "log")
	require.NoError(s, err)
	defer log.Close()
	if c.Stderr = log; c.Stdout == nil {
		c.Stdout = log
	}
	require.NoError(s, launch(c))
	p := &process{c, s, log.Name()}
	s.Cleanup(func() {
		p.kill()
		if s.Failed() {
			s.Log(c.Args, "said:", p.output())
		}
	})
	return p
}

func (s *site) serve(args ...string) *process {
	p := s.start(append([]string{"serve"}, args...)...)
	s.eventually("the daemon answers", func() bool {
		require.NotContains(s, p.output(), "lintel: ")
		_, err := api.Dial(s.Context(), s.path("data"))
		return err == nil
	})
	return p
}

func (s *site) status() *api.DaemonStatus { return run[api.Status](s, "status")[0].Daemon }

func (s *site) eventually(what string, holds func() bool) {
	s.Helper()
	testkit.Await(s, 30*time.Second, what, holds)
}

func (p *process) output() string { return p.site.textOf(p.log) }

func (p *process) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

func (p *process) stop() {
	require.NoError(p.site, p.Process.Signal(syscall.SIGTERM))
	require.NoError(p.site, p.Wait())
}

func (p *process) children() []int { return testkit.Children(p.site, p.Process.Pid) }

// clipsOf lists the gesture clips by who is in them.
var clipsOf = map[string][]string{
	"A": {"again", "brother", "help", "no", "student", "yes"},
	"B": {"bird", "milk", "please", "sorry", "thanks"},
	"C": {"book", "learn", "school", "walk"},
	"D": {"eat", "night", "sister"},
	"E": {"hungry", "want"},
}

// lay puts content at a path in the site, with its folders.
func (s *site) lay(name, content string) string {
	require.NoError(s, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	require.NoError(s, os.WriteFile(s.path(name), []byte(content), 0o600))
	return s.path(name)
}

func (s *site) textOf(file string) string {
	content, err := os.ReadFile(file)
	require.NoError(s, err)
	return string(content)
}
