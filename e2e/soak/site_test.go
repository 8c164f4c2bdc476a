//go:build soak

package soak

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/firmware/relay"
	"lintel/testkit"
	"lintel/testkit/mqtttest"
	"lintel/testkit/netfault"
	"lintel/testkit/relaytest"
	"lintel/testkit/rtspcam"
)

// site is a daemon with four cameras, a door and a broker.
type site struct {
	*testing.T
	dir, program   string
	console, token string
	daemon         *exec.Cmd
	// The first camera is the door's, and never fails, so that its child grows old.
	cameras    []camera
	relay      *relaytest.Relay
	broker     *mqtttest.Mosquitto
	uplink     *netfault.Proxy
	subscriber *mqtttest.Subscriber
	tally      tally
}

type camera struct {
	*rtspcam.Camera
	name    string
	network *netfault.Proxy
}

func newSite(t *testing.T) *site {
	s := &site{T: t, dir: t.TempDir(), program: filepath.Join(*bin, "lintel"), console: testkit.FreeAddress(t)}
	s.relay, s.broker = relaytest.New(t, relay.Shelly), mqtttest.StartMosquitto(t, mqtttest.Config{Persistence: true})
	s.uplink, s.subscriber = netfault.New(t, s.broker.Addr), s.broker.Subscribe("lintel/#")
	// The third person is enrolled and removed over and over, and the fourth is a stranger.
	s.addCamera("porch", "yes", rtspcam.Options{})
	s.addCamera("yard", "bird", rtspcam.Options{User: "admin", Password: "secret", Audio: true})
	s.addCamera("gate", "walk", rtspcam.Options{Codec: rtspcam.H265})
	s.addCamera("shed", "night", rtspcam.Options{Codec: rtspcam.MJPEG})
	s.configure()
	s.run("enroll", "A", s.photo("A"))
	s.run("enroll", "B", s.photo("B"))
	s.run("people", "set", "A", "--door", "front")
	s.token = strings.TrimSpace(s.run("tokens", "add", "soak", "--role", "admin"))

	log, err := os.Create(s.path("log"))
	require.NoError(t, err)
	defer log.Close()
	s.daemon = s.command("serve")
	s.daemon.Stderr = log
	require.NoError(t, s.daemon.Start())
	t.Cleanup(s.finish)
	s.awaitCalm()
	return s
}

// addCamera shows someone who comes, and leaves for long enough that the visit ends.
func (s *site) addCamera(name, clip string, options rtspcam.Options) {
	c := camera{Camera: rtspcam.New(s, options), name: name}
	c.Loop(testkit.FFmpeg(s, "visit.y4m", "-vf fps=10,trim=duration=2,tpad=stop_duration=5:color=gray -pix_fmt yuv420p", testkit.Clip(s, clip)))
	address, err := url.Parse(c.URL())
	require.NoError(s, err)
	c.network = netfault.New(s, address.Host)
	s.cameras = append(s.cameras, c)
}

func (s *site) configure() {
	text := fmt.Sprintf(`device: soak
listen: %s
console: {webrtc_listen: '127.0.0.1:0', stranger_crops: true}
mqtt: {url: 'mqtt://%s'}
doors: [{name: front, camera: porch, asks: face, remote_unlock: true, unlock_seconds: 1, cool_down_seconds: 1, relay: {kind: shelly, url: '%s'}}]
cameras:
`, s.console, s.uplink.Addr(), s.relay.URL())
	for _, c := range s.cameras {
		text += fmt.Sprintf("  - {name: %s, url: 'rtsp://%s/door', user: admin, password: secret}\n", c.name, c.network.Addr())
	}
	require.NoError(s, os.WriteFile(s.path("lintel.yaml"), []byte(text), 0o600))
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) photo(person string) string {
	photos, err := filepath.Glob(testkit.Shared(s, "datasets", "clip_people", person, "*"))
	require.NoError(s, err)
	return photos[0]
}

func (s *site) command(args ...string) *exec.Cmd {
	c := exec.Command(s.program, args...)
	c.Env = testkit.Environment(s.dir, testkit.Shared(s, "mirror"))
	c.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return c
}

func (s *site) run(args ...string) string {
	var stderr strings.Builder
	c := s.command(args...)
	c.Stderr = &stderr
	stdout, err := c.Output()
	require.NoError(s, err, "%v: %s", args, &stderr)
	return string(stdout)
}

// awaitCalm returns once the daemon has got over everything, unaided.
func (s *site) awaitCalm() {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		var system api.System
		err := s.fetch("GET /api/v1/system", nil, &system)
		calm := err == nil && system.Broker.Connected && system.Broker.Waiting == 0 && system.Viewers == 0 && s.metric("lintel_camera_up") == float64(len(s.cameras))
		if calm {
			return
		}
		require.True(s, time.Now().Before(deadline), "the daemon has not recovered in a minute: %v, broker %+v, %d viewers, faults %+v", err, system.Broker, system.Viewers, system.Faults)
	}
}

// finish keeps the log of a failed run, with the daemon's goroutines at its end.
func (s *site) finish() {
	if !s.Failed() {
		require.NoError(s, s.daemon.Process.Signal(syscall.SIGTERM))
		require.NoError(s, s.daemon.Wait())
		return
	}
	_ = s.daemon.Process.Signal(syscall.SIGQUIT) // it may be dead already
	_ = s.daemon.Wait()
	kept := filepath.Join(testkit.Root(), ".cache", "soak.log")
	log, err := os.ReadFile(s.path("log"))
	require.NoError(s, err)
	require.NoError(s, os.WriteFile(kept, log, 0o600))
	s.Log("the daemon's log is in", kept)
}
