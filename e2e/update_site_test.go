package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/firmware/update"
	"lintel/testkit"
)

// installation is the built programs, laid out as the package has them, under a
// stand-in for systemd. That restarts the daemon, when it ends and when a
// `systemctl` of its own asks, and runs lintel-update@.service's commands for each connection.
type installation struct {
	*site
	packaged string
	// oversee, if set, runs the next updater.
	oversee atomic.Pointer[func(*exec.Cmd)]
	// unplugged is set while the power is off.
	unplugged atomic.Bool
	daemon    atomic.Pointer[os.Process]
	// handled counts the connections whose unit has stopped.
	handled atomic.Int32
}

func (s *site) shell(format string, args ...any) {
	s.Helper()
	c := exec.Command("sh", "-ec", fmt.Sprintf(format, args...))
	c.Dir, c.Env = s.dir, slices.Concat(s.env, []string{"REPOSITORY=" + testkit.Root()})
	said, err := c.CombinedOutput()
	require.NoError(s, err, "%s", said)
}

func install(t *testing.T) *installation {
	in := &installation{site: newSite(t)}
	in.env = append(in.env, "PATH="+in.path("stand-in")+":"+os.Getenv("PATH"))
	in.shell(`umask 022; mkdir -p usr/bin usr/lib/lintel updates stand-in
		cp "$REPOSITORY"/bin/lintel "$REPOSITORY"/bin/lintel-capture usr/bin; ln -s "$PWD/updates" usr/lib/lintel/updates
		minisign -GW -p update.pub -s update.key
		cat >stand-in/systemctl <<-END
			#!/bin/sh
			case "\$*" in
			'--no-block restart lintel.service') : >"$PWD/restart" ;;
			'show --value --property=NRestarts lintel.service') cat "$PWD/crashes" ;;
			*) exit 1 ;;
			esac
		END
		chmod +x stand-in/systemctl`)
	in.program = in.path("usr/bin/lintel")
	in.packaged = in.commandVersion()
	in.allow(60, "")
	return in
}

// allow sets the trial's seconds, and more of the configuration.
func (in *installation) allow(seconds int, more string) {
	in.configure(fmt.Sprintf("delegate: cpu\nupdate: {key_file: update.pub, feed: %q, trial_seconds: %d, steady_seconds: 1}\n%s", in.path("feed"), seconds, more))
}

// build makes the real program, as another version.
func (in *installation) build(version string, flags ...string) string {
	file := in.path("lintel-" + version)
	in.shell(`cd "$REPOSITORY"; CGO_ENABLED=0 go build -tags nodynamic -trimpath %s -ldflags '-s -w -X main.release=%s' -o %q ./cmd/lintel`, strings.Join(flags, " "), version, file)
	return file
}

// bundle signs two programs with the real minisign.
func (in *installation) bundle(version, lintel, capture string) string {
	file := in.path(version + ".bundle")
	in.shell(`mkdir -p tree/bin tree/lib/lintel; cp %q tree/bin/lintel; cp %q tree/bin/lintel-capture
		GZIP=-1 "$REPOSITORY"/systemd/bundle tree %s %s %s update.key %q`, lintel, capture, version, update.Running("").System, runtime.GOARCH, file)
	return file
}

func (in *installation) commandVersion() string {
	return run[struct{ Version string }](in.site, "version")[0].Version
}

// vitals has no version if no daemon answers.
func (in *installation) vitals() (v update.Vitals) {
	if daemon, err := api.Dial(in.Context(), in.path("data")); err == nil {
		defer daemon.Close()
		v, _ = api.GetVitals.Call(in.Context(), daemon, api.None{})
	}
	return v
}

// runs waits until the service and the commands are both that version.
func (in *installation) runs(version string) {
	in.Helper()
	in.eventually(version+" runs", func() bool {
		_, restarting := os.Stat(in.path("restart"))
		v := in.vitals()
		return restarting != nil && v.Version == version && v.Parts[update.Recognition] == ""
	})
	require.Equal(in, version, in.commandVersion())
}

func (in *installation) boot() {
	log, err := os.Create(in.path("journal"))
	require.NoError(in, err)
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: in.path("updates/socket")})
	require.NoError(in, err)
	ctx, halt := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { in.supervise(ctx, log) })
	running.Go(func() {
		for conn, err := socket.AcceptUnix(); err == nil; conn, err = socket.AcceptUnix() {
			running.Go(func() { in.activate(ctx, conn, log) })
		}
	})
	in.Cleanup(func() {
		halt()
		socket.Close()
		running.Wait()
		if said, _ := os.ReadFile(log.Name()); in.Failed() {
			in.Logf("%s", said)
		}
	})
	in.runs(in.packaged)
}

// unitCommand is one that a unit's file gives.
func (in *installation) unitCommand(ctx context.Context, unit, key string, log *os.File) *exec.Cmd {
	text, _ := os.ReadFile(filepath.Join(testkit.Root(), "systemd", unit))
	args := regexp.MustCompile(`(?m)^` + key + `=@PREFIX@/bin/lintel (.*)$`).FindSubmatch(text)[1]
	c := exec.CommandContext(ctx, in.program, strings.Fields(string(args))...)
	c.Env, c.Stdout, c.Stderr = in.env, log, log
	c.Cancel = func() error { return c.Process.Signal(syscall.SIGTERM) }
	return c
}

func (in *installation) supervise(ctx context.Context, log *os.File) {
	const beat = 20 * time.Millisecond
	for crashes := 0; ctx.Err() == nil; time.Sleep(beat) {
		if in.unplugged.Load() {
			continue
		}
		if crashes++; os.Remove(in.path("restart")) == nil {
			crashes = 0
		}
		_ = os.WriteFile(in.path("crashes"), fmt.Appendln(nil, crashes), 0o600)
		life, stop := context.WithCancel(ctx)
		if daemon := in.unitCommand(life, "lintel.service", "ExecStart", log); daemon.Start() == nil {
			in.daemon.Store(daemon.Process)
			go func() {
				for ; life.Err() == nil; time.Sleep(beat) {
					if _, err := os.Stat(in.path("restart")); err == nil {
						stop()
					}
				}
			}()
			if daemon.Wait() != nil {
				time.Sleep(5 * beat)
			}
		}
		stop()
	}
}

func (in *installation) activate(ctx context.Context, conn *net.UnixConn, log *os.File) {
	defer in.handled.Add(1)
	defer conn.Close()
	socket, _ := conn.File()
	defer socket.Close()
	updater := in.unitCommand(ctx, "lintel-update@.service", "ExecStart", log)
	updater.Stdin = socket
	if oversee := in.oversee.Swap(nil); oversee != nil {
		(*oversee)(updater)
	} else {
		_ = updater.Run()
	}
	if !in.unplugged.Load() {
		_ = in.unitCommand(ctx, "lintel-update@.service", "ExecStopPost", log).Run()
	}
}

// update runs the command, and waits for the updater's unit to stop.
func (in *installation) update(args ...string) outcome {
	before := in.handled.Load()
	o := in.try(append([]string{"update"}, args...)...)
	in.eventually("the updater has stopped", func() bool { return in.handled.Load() > before })
	return o
}

// reset leaves only the package.
func (in *installation) reset() {
	if in.commandVersion() != in.packaged {
		in.shell("rm -r updates/state.json updates/versions; : >restart")
	}
	in.runs(in.packaged)
}
