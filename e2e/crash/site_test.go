//go:build crash

// Package crash kills the built binary, cuts its power, and damages its files.
package crash

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"lintel/agent/api"
	"lintel/agent/config"
	"lintel/firmware/relay"
	"lintel/testkit"
	"lintel/testkit/relaytest"
)

var (
	kills = flag.Int("crash.kills", 30, "how many times to kill")
	cuts  = flag.Int("crash.cuts", 150, "how many power cuts to try")
	harms = flag.Int("crash.harms", 30, "how many times to damage a file")
	seed  = flag.Uint64("crash.seed", 1, "the seed of the work, and of the harm")

	program = testkit.Lintel()
)

// site is an installation with one door, on a stand-in for a relay.
type site struct {
	*testing.T
	*rand.Rand
	dir, data string
	relay     *relaytest.Relay
	config    config.Config
	// launcher goes before each command's arguments.
	launcher []string
}

func newSite(t *testing.T) *site {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	s := &site{
		T: t, Rand: rand.New(rand.NewPCG(*seed, uint64(len(t.Name())))), dir: dir, data: filepath.Join(dir, "data"),
		relay: relaytest.New(t, relay.Shelly), launcher: []string{program},
	}
	require.NoError(t, os.Mkdir(s.data, 0o700))
	s.configure("mbf")
	return s
}

func (s *site) configFile() string { return filepath.Join(s.dir, "lintel.yaml") }

func (s *site) configure(embedder string) {
	require.NoError(s, os.WriteFile(s.configFile(), fmt.Appendf(nil, `device: hall
data_dir: %q
listen: '127.0.0.1:0'
broker: {listen: '127.0.0.1:0'}
recognition: {embedder: %s}
doors: [{name: front, camera: porch, asks: face, relay: {kind: shelly, url: %q}}]
`, s.data, embedder, s.relay.URL()), 0o600))
	var err error
	s.config, err = config.Load(s.configFile())
	require.NoError(s, err)
}

// figure prints a result, whether or not the test is verbose.
func (s *site) figure(format string, args ...any) {
	fmt.Printf("%-44s %s\n", s.Name(), fmt.Sprintf(format, args...))
}

type process struct {
	*exec.Cmd
	said bytes.Buffer
	// ended is closed once said and ProcessState may be read.
	ended chan struct{}
}

func (s *site) start(args ...string) *process {
	line := slices.Concat(s.launcher, args)
	p := &process{Cmd: exec.Command(line[0], line[1:]...), ended: make(chan struct{})}
	p.Env = append(os.Environ(), "LINTEL_CONFIG="+s.configFile(), "LINTEL_CACHE_DIR="+testkit.CacheDir(), "LINTEL_MIRROR="+testkit.Shared(s, "mirror"))
	p.Stdout, p.Stderr, p.SysProcAttr = &p.said, &p.said, &syscall.SysProcAttr{Setpgid: true}
	require.NoError(s, p.Start(), "run `make build` first")
	go func() {
		_ = p.Wait()
		close(p.ended)
	}()
	s.Cleanup(p.kill)
	return p
}

// signal reaches the program under a tracer too.
func (p *process) signal(signal syscall.Signal) {
	select {
	case <-p.ended:
	default:
		_ = syscall.Kill(-p.Process.Pid, signal)
		<-p.ended
	}
}

func (p *process) whileStopped(t require.TestingT, do func()) {
	require.NoError(t, p.Process.Signal(syscall.SIGSTOP))
	require.NoError(t, unix.Waitid(unix.P_PID, p.Process.Pid, new(unix.Siginfo), unix.WSTOPPED, nil))
	do()
	require.NoError(t, p.Process.Signal(syscall.SIGCONT))
}

func (p *process) kill() { p.signal(syscall.SIGKILL) }

func (p *process) killed() bool { return p.ProcessState.Sys().(syscall.WaitStatus).Signaled() }

const patience = 2 * time.Minute

// try runs a command to its end.
func (s *site) try(args ...string) (said string, ok bool) {
	p := s.start(args...)
	select {
	case <-p.ended:
	case <-time.After(patience):
		s.Fatal(args, "hangs")
	}
	require.NotRegexp(s, `goroutine \d+ `, p.said.String())
	return p.said.String(), p.ProcessState.Success()
}

func (s *site) must(args ...string) string {
	said, ok := s.try(args...)
	require.True(s, ok, "%v: %s", args, said)
	return said
}

func (s *site) serve() (*process, *api.Client) {
	p := s.start("serve")
	var client *api.Client
	s.eventually("the daemon answers", func() bool {
		select {
		case <-p.ended:
			s.Fatal("the daemon ended: ", p.said.String())
		default:
		}
		client, _ = api.Dial(s.Context(), s.data)
		return client != nil
	})
	return p, client
}

func (s *site) eventually(what string, holds func() bool) { testkit.Await(s, patience, what, holds) }

// inspect opens a folder in this process, as a command does, and reads it.
func (s *site) inspect(data string) (findings, error) {
	c := s.config
	c.DataDir = config.Path(data)
	client, err := api.Connect(s.Context(), c, slog.New(slog.DiscardHandler))
	if err != nil {
		return findings{}, err
	}
	defer client.Close()
	// A daemon's start is what records a gap.
	client.Local.Journal.Begin()
	if err := client.Local.Journal.Flush(); err != nil {
		return findings{}, err
	}
	return read(s.Context(), client)
}

// folder holds files by their paths. A folder's content is nil.
type folder map[string][]byte

func (s *site) files() folder {
	all := folder{}
	require.NoError(s, fs.WalkDir(os.DirFS(s.data), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			all[path], err = os.ReadFile(filepath.Join(s.data, path))
		} else if err == nil && d.IsDir() {
			all[path] = nil
		}
		return err
	}))
	return all
}

func (s *site) lay(dir string, files folder) {
	require.NoError(s, os.RemoveAll(dir))
	for name, content := range files {
		path := filepath.Join(dir, name)
		if content == nil {
			require.NoError(s, os.MkdirAll(path, 0o700))
			continue
		}
		require.NoError(s, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(s, os.WriteFile(path, content, 0o600))
	}
}
