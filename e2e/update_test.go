package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"lintel/agent/updates"
	"lintel/firmware/update"
	"lintel/testkit"
)

const (
	goodVersion = "v9999.0.0"
	deadVersion = "v9999.1.0"
	// deadProgram ends at once.
	deadProgram = "/bin/false"
)

func TestUpdates(t *testing.T) {
	maker := install(t)
	newer, blind := maker.build(goodVersion), maker.path("blind.bundle")
	require.NoError(t, os.Rename(maker.bundle(goodVersion, newer, deadProgram), blind))
	good, dead := maker.bundle(goodVersion, newer, program+"-capture"), maker.bundle(deadVersion, deadProgram, deadProgram)
	// Each spends most of its time waiting, so each has a board of its own.
	onABoard := func(name string, do func(in *installation)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := install(t)
			in.shell("cp %q .", maker.path("update.pub"))
			in.enrolClipPeople("A")
			in.boot()
			do(in)
		})
	}
	onABoard("killed at each step of a good update", func(in *installation) {
		steps := in.killAtEachStep(good, 0, goodVersion)
		require.Equal(in, []string{"verifying", "unpacking", "trial", "watching", "installed", "removing"}, steps)
	})
	onABoard("killed at each step of going back", func(in *installation) {
		steps := in.killAtEachStep(dead, 3, in.packaged)
		require.Equal(in, []string{"watching", "going_back", "waiting", "removing", "went_back"}, steps)
	})
	onABoard("a power cut in mid-trial", func(in *installation) { in.cutPower(good) })
	onABoard("only a camera that worked is held against it", func(in *installation) { in.judgeCameras(good, blind) })
	onABoard("over HTTP", func(in *installation) { in.updateOverHTTP(good, dead) })
	onABoard("beside apt", func(in *installation) { in.besideApt(good, newer) })
}

var stepInLog = regexp.MustCompile(`msg=(?:stage stage=|"?)(\w+)`)

// killAt runs an updater, and kills it as it logs the step of that number. The log
// is a pipe that holds one line, so however late the kill, it cannot pass the next.
func killAt(number int, updater *exec.Cmd) (step string, _ error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_DIRECT|unix.O_CLOEXEC); err != nil {
		return "", err
	}
	log, writer := os.NewFile(uintptr(ends[0]), "log"), os.NewFile(uintptr(ends[1]), "log")
	defer log.Close()
	if _, err := unix.FcntlInt(log.Fd(), unix.F_SETPIPE_SZ, 1); err != nil {
		return "", err
	}
	updater.Stderr = writer
	err := updater.Start()
	if writer.Close(); err != nil {
		return "", err
	}
	line := make([]byte, os.Getpagesize())
	for range number {
		_, _ = log.Read(line)
	}
	for logged := []unix.PollFd{{Fd: int32(ends[0]), Events: unix.POLLIN}}; logged[0].Revents == 0; {
		_, _ = unix.Poll(logged, -1)
	}
	_ = updater.Process.Kill()
	_ = updater.Wait()
	n, _ := log.Read(line)
	if found := stepInLog.FindSubmatch(line[:n]); found != nil {
		return string(found[1]), nil
	}
	return "", nil
}

// killAtEachStep returns the steps, from the first that it is given. Left alone, the update must end with that version.
func (in *installation) killAtEachStep(bundle string, first int, outcome string) (steps []string) {
	for number := first; ; number++ {
		in.reset()
		var step string
		var err error
		in.oversee.Store(new(func(updater *exec.Cmd) { step, err = killAt(number, updater) }))
		in.update(bundle)
		require.NoError(in, err)

		version := in.commandVersion()
		in.Logf("killed at %q: %s runs", step, version)
		require.Contains(in, []string{in.packaged, outcome}, version, step)
		in.runs(version)
		last := run[updates.Status](in.site, "update", "status")[0].Last
		require.False(in, last.UnderWay(), step)
		require.Equal(in, version != in.packaged, last.Stage == update.Installed, step)
		left, _ := filepath.Glob(in.path("updates/versions/*"))
		require.Empty(in, slices.DeleteFunc(left, func(dir string) bool { return filepath.Base(dir) == version }), step)
		if step == "" {
			require.Equal(in, outcome, version)
			return steps
		}
		steps = append(steps, step)
	}
}

// Nothing tidies up, and what was revoked meanwhile stays so.
func (in *installation) cutPower(good string) {
	in.configure("delegate: cpu\nupdate: {key_file: update.pub, trial_seconds: 600, steady_seconds: 500}")
	run[object](in.site, "tokens", "add", "old", "--role", "admin")
	cut := make(chan struct{})
	in.oversee.Store(new(func(updater *exec.Cmd) {
		_ = updater.Start()
		<-cut
		in.unplugged.Store(true)
		_ = in.daemon.Load().Kill()
		_ = updater.Process.Kill()
		_ = updater.Wait()
	}))
	handled := in.handled.Load()
	func() {
		defer close(cut)
		in.start("update", good)
		in.runs(goodVersion)
		require.Contains(in, in.try("update", good).stderr, "another update is under way")
		run[object](in.site, "tokens", "revoke", "old")
	}()
	in.eventually("all has stopped", func() bool { return in.handled.Load() == handled+2 })
	in.unplugged.Store(false)

	in.runs(in.packaged)
	require.Contains(in, in.try("update", "status").stdout, "went back: the update was interrupted")
	require.Empty(in, run[object](in.site, "tokens", "list"))
	require.Zero(in, in.try("events", "verify").status)
}

func (in *installation) judgeCameras(good, blind string) {
	cameras := "cameras: [{name: front, url: '" + testkit.Clip(in.T, "bird") + "'}, {name: back, url: '" + in.path("absent.mkv") + "'}]"
	in.allow(8, cameras)
	in.shell(": >restart")
	frontWorks := func() bool { fault, there := in.vitals().Parts["camera front"]; return there && fault == "" }
	in.eventually("the camera works", frontWorks)
	require.Contains(in, in.vitals().Parts, "enrolled faces")
	require.Empty(in, in.vitals().Parts["enrolled faces"])
	o := in.update(blind)
	require.Equal(in, 1, o.status)
	require.Contains(in, o.stdout, "went back: camera front: ")
	in.runs(in.packaged)

	in.allow(60, cameras)
	in.eventually("the camera works", frontWorks)
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(good))))
	defer server.Close()
	o = in.update(server.URL + "/" + filepath.Base(good))
	require.Zero(in, o.status, o)
	in.runs(goodVersion)
	require.NotEmpty(in, in.vitals().Parts["camera back"])
}

func (in *installation) updateOverHTTP(good, dead string) {
	c := in.signedInClient()
	upload := func(file string) rawBody {
		content, err := os.ReadFile(file)
		require.NoError(in, err)
		return rawBody{"application/octet-stream", string(content)}
	}
	awaitEnd := func(version string) update.Progress {
		in.eventually("the update has ended", func() bool {
			s := run[updates.Status](in.site, "update", "status")[0]
			return !s.Busy && s.Last.Version == version
		})
		in.runs(in.commandVersion())
		c.url = in.status().Console
		c.expect(http.StatusOK, "POST /api/v1/session", object{"name": "owner", "password": ownersPassword})
		return fetched[updates.Status](c, "/update").Last
	}
	require.Contains(in, c.expect(http.StatusBadRequest, "POST /api/v1/update/bundle", upload(in.path("lintel.yaml"))), "not a Lintel bundle")
	require.True(in, answerOf[updates.Status](c, http.StatusOK, "POST /api/v1/update/bundle", upload(dead)).Busy)
	ended := awaitEnd(deadVersion)
	require.Equal(in, update.WentBack, ended.Stage)
	require.Contains(in, ended.Reason, "it keeps stopping")

	require.Contains(in, answerOf[updates.Status](c, http.StatusOK, "POST /api/v1/update/check", nil).Feed.Fault, "no such file")
	in.shell("ln %q feed", good)
	require.Equal(in, goodVersion, answerOf[updates.Status](c, http.StatusOK, "POST /api/v1/update/check", nil).Feed.Offers)
	c.expect(http.StatusOK, "POST /api/v1/update/install", nil)
	require.Equal(in, update.Installed, awaitEnd(goodVersion).Stage)
	require.Empty(in, answerOf[updates.Status](c, http.StatusOK, "POST /api/v1/update/check", nil).Feed.Offers)
	in.eventually("both are in the journal", func() bool {
		changes := c.expect(http.StatusOK, "GET /api/v1/changes?limit=3", nil)
		return strings.Contains(changes, `"update.install"`) && strings.Contains(changes, `"update.installed"`)
	})
}

// A package of the bundle's own version takes over from it.
func (in *installation) besideApt(good, newer string) {
	in.shell("ln %q feed", good)
	require.Zero(in, in.update().status, "from the feed")
	require.Contains(in, in.update(good).stderr, "no newer than")
	daemonsProgram := func() string {
		in.runs(goodVersion)
		file, _ := os.Readlink("/proc/" + strconv.Itoa(in.daemon.Load().Pid) + "/exe")
		return strings.TrimPrefix(file, in.dir)
	}
	require.Equal(in, "/updates/versions/"+goodVersion+"/bin/lintel", daemonsProgram())
	in.shell(`cmp "$REPOSITORY"/bin/lintel usr/bin/lintel; ln -f %q usr/bin/lintel; : >restart`, newer)
	require.Equal(in, "/usr/bin/lintel", daemonsProgram())
}

// refuseUpdates is all that a daemon does which is not the system service. TestUpdates has the calls succeed.
func (c *apiClient) refuseUpdates() {
	require.Contains(c, fetched[updates.Status](c, "/update").Unavailable, "system service")
	for _, call := range []string{"POST /api/v1/update/check", "POST /api/v1/update/install", "POST /api/v1/update/bundle"} {
		c.expect(http.StatusConflict, call, nil)
		delete(c.untried, call)
	}
}
