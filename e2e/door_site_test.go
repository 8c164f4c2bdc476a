//go:build doors

package e2e

import (
	"fmt"
	"image/jpeg"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/agent/door"
	"lintel/agent/event"
	"lintel/agent/journal"
	"lintel/testkit"
	"lintel/testkit/gpiotest"
	"lintel/testkit/rtspcam"
)

const (
	lockPin   = "lock: {line: GPIO17, active: high}"
	readerPin = "reader: {d0: GPIO5, d1: GPIO6, active: low}"
	// held is longer than a switch's debounce.
	held = 80 * time.Millisecond
)

// doorSite has a door named front, with a network camera, on a stand-in for a Pi's pins.
type doorSite struct {
	*site
	board  *gpiotest.Board
	camera *rtspcam.Camera
	lock   *gpiotest.Line
	// heard is the id of the last event that expect returned.
	heard string
}

func newDoorSite(t *testing.T, settings ...string) *doorSite {
	d := &doorSite{board: gpiotest.New(t), camera: rtspcam.New(t, rtspcam.Options{}), site: newSite(t)}
	d.lock, d.launch = d.board.Line("GPIO17"), d.board.Start
	d.setDoor(settings...)
	return d
}

func (d *doorSite) setDoor(settings ...string) {
	d.configure(fmt.Sprintf("time_zone: UTC\ncameras: [{name: porch, url: %q}]\ndoors:\n  - {name: front, camera: porch, %s}\n", d.camera.URL(), strings.Join(settings, ", ")))
}

// admit enrols people of the gesture clips, with the front door.
func (d *doorSite) admit(names ...string) {
	for _, name := range names {
		d.enrolClipPeople(name)
		d.must("people", "set", name, "--door", "front")
	}
}

func (d *doorSite) setPIN(name, pin string) {
	c := d.command("people", "pin", name)
	c.Stdin = strings.NewReader(pin + "\n")
	output, err := c.CombinedOutput()
	require.NoError(d, err, "%s", output)
}

func (d *doorSite) open(args ...string) *process {
	daemon := d.serve(args...)
	d.awaitFrames()
	return daemon
}

func (d *doorSite) reload(daemon *process) {
	reloads := func() int { return strings.Count(daemon.output(), "has been reloaded") }
	before := reloads()
	require.NoError(d, daemon.Process.Signal(syscall.SIGHUP))
	d.eventually("it has reloaded", func() bool { return reloads() > before })
}

func (d *doorSite) show(person string) { d.camera.Loop(testkit.Clip(d.T, clipOf[person])) }

var clipOf = map[string]string{"A": "yes", "B": "bird", "C": "walk", "D": "night", "E": "want"}

// summary is such as "denied B face suspended" or "door locked timeout".
func summary(e event.Event) string {
	words := []string{string(e.Type)}
	if e.Movement != nil {
		words = append(words, string(e.Change))
	}
	if e.Person != nil {
		words = append(words, e.Person.Name)
	}
	if e.Decision != nil {
		words = append(words, string(e.Method), e.Rule)
	}
	if words = append(words, e.Reason); e.Fault != nil {
		words = []string{"health", e.Fault.Fault, fmt.Sprint(e.Active)}
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// expect waits for events with these summaries, in this order, after the last that it returned.
func (d *doorSite) expect(summaries ...string) (last event.Event) {
	d.Helper()
	var all []event.Event
	defer func() {
		if d.Failed() {
			for _, e := range all {
				d.Log(summary(e))
			}
		}
	}()
	for _, want := range summaries {
		d.eventually("there is the event "+want, func() bool {
			all = d.journal()
			news := all[1+slices.IndexFunc(all, func(e event.Event) bool { return e.ID == d.heard }):]
			i := slices.IndexFunc(news, func(e event.Event) bool { return summary(e) == want })
			if i >= 0 {
				last, d.heard = news[i], news[i].ID
			}
			return i >= 0
		})
	}
	return last
}

// journal asks a daemon itself, since to poll with a command would take much of a core.
func (d *doorSite) journal() (all []event.Event) {
	client, err := api.Dial(d.Context(), d.path("data"))
	if err != nil {
		return d.site.journal()
	}
	defer client.Close()
	require.NoError(d, client.EachEvent(d.Context(), journal.Selection{Last: 1000}, func(e event.Event) error {
		all = append(all, e)
		return nil
	}))
	return all
}

func (d *doorSite) requireCrop(e event.Event) {
	size, err := jpeg.DecodeConfig(d.signedInClient().open(http.StatusOK, "GET /api/v1/events/"+e.ID+"/crop", nil))
	require.NoError(d, err)
	require.Equal(d, 128, size.Width)
}

func (d *doorSite) count(kinds ...event.Type) int {
	return len(slices.DeleteFunc(d.journal(), func(e event.Event) bool { return !slices.Contains(kinds, e.Type) }))
}

func (d *doorSite) front() door.Status { return run[door.Status](d.site, "door", "list")[0] }

// letFramesPass returns once the camera has given another second of video.
func (d *doorSite) letFramesPass() {
	client := d.client()
	frames := func() int64 {
		status, err := api.GetStatus.Call(d.Context(), client, api.None{})
		require.NoError(d, err)
		return status.Daemon.Cameras[0].Frames
	}
	enough := frames() + 30
	d.eventually("frames pass", func() bool { return frames() >= enough })
}

// press holds a button between a pin and ground, and lets it go.
func (d *doorSite) press(line string) {
	for _, level := range []bool{false, true} {
		d.board.Line(line).Drive(level)
		time.Sleep(held)
	}
}

func (d *doorSite) client() *api.Client {
	client, err := api.Dial(d.Context(), d.path("data"))
	require.NoError(d, err)
	d.Cleanup(func() { _ = client.Close() })
	return client
}

// ownDisk is set in a test process that has a mount namespace to itself.
const ownDisk = "LINTEL_TEST_OWN_DISK"

// withMounts reports whether this test may mount. If not, it has run the test again where it may.
func withMounts(t *testing.T) bool {
	if os.Getenv(ownDisk) != "" {
		return true
	}
	again := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), ownDisk+"=1")
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := again.CombinedOutput()
	require.NotNil(t, again.ProcessState, "this test needs user namespaces, to mount a disk that it can fill: %v", err)
	require.NoError(t, err, "%s", output)
	return false
}

// smallDisk puts the data folder on a file system of its own, and returns what fills that to the last byte.
func (d *doorSite) smallDisk() (fill func()) {
	data := d.path("data")
	require.NoError(d, os.Mkdir(data, 0o700))
	require.NoError(d, syscall.Mount("tmpfs", data, "tmpfs", 0, "size=8m,mode=700"))
	d.Cleanup(func() { _ = syscall.Unmount(data, syscall.MNT_DETACH) })
	return func() {
		require.ErrorIs(d, os.WriteFile(filepath.Join(data, "ballast"), make([]byte, 8<<20), 0o600), syscall.ENOSPC)
	}
}
