package e2e

import (
	"fmt"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/inference/match"
	"lintel/testkit"
	"lintel/testkit/mqtttest"
)

// supervisor stands in for systemd's end of the notify socket.
type supervisor struct {
	*site
	socket *net.UnixConn
}

func (s *site) supervise(watchdog time.Duration) supervisor {
	address := &net.UnixAddr{Net: "unixgram", Name: "@" + s.dir}
	socket, err := net.ListenUnixgram(address.Net, address)
	require.NoError(s, err)
	s.Cleanup(func() { _ = socket.Close() })
	s.env = append(s.env, "NOTIFY_SOCKET="+address.Name, fmt.Sprint("WATCHDOG_USEC=", watchdog.Microseconds()))
	return supervisor{s, socket}
}

func (s supervisor) await(state string) {
	s.Helper()
	require.NoError(s, s.socket.SetReadDeadline(time.Now().Add(30*time.Second)))
	for message := make([]byte, 256); ; {
		n, err := s.socket.Read(message)
		require.NoError(s, err, "waiting for %s", state)
		if string(message[:n]) == state {
			return
		}
	}
}

func TestAMissingCameraDoesNotStarveTheWatchdog(t *testing.T) {
	s := newSite(t)
	systemd := s.supervise(time.Second)
	daemon := s.start("serve", "--camera", s.path("absent.mp4"))
	systemd.await("READY=1")
	for range 3 {
		systemd.await("WATCHDOG=1")
	}
	require.Equal(t, api.Faulty, s.status().Cameras[0].State)
	daemon.stop()
	systemd.await("STOPPING=1")
}

func TestAReloadTakesAGoodFileAndOutlivesABadOne(t *testing.T) {
	s := newSite(t)
	s.enrolClipPeople("B")
	systemd := s.supervise(time.Hour)
	s.configure("cameras: [{name: gone, url: " + s.path("absent.mp4") + "}]")
	daemon := s.start("serve")
	systemd.await("READY=1")
	s.eventually("the camera is a fault", func() bool { return len(s.status().Faults) == 1 })
	reload := func(yaml string) (faults string) {
		s.configure(yaml)
		require.NoError(t, daemon.Process.Signal(syscall.SIGHUP))
		systemd.await("READY=1")
		s.configure("") // commands refuse a bad file too
		for _, f := range s.status().Faults {
			faults += f.Name + ": " + f.Reason
		}
		return faults
	}

	broker := mqtttest.StartMosquitto(t, mqtttest.Config{})
	subscriber := broker.Subscribe("lintel/hall/#")
	good := fmt.Sprintf("recognition: {security: strict}\nmqtt: {url: %q}\ncameras: [{name: front, url: %q}]\n", broker.URL(), testkit.Clip(t, "sorry"))
	require.Empty(t, reload(good))
	subscriber.WaitFor("lintel/hall/match", `"camera":"front"`)

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	for bad, cause := range map[string]string{
		"camras: []": `"cameras"`,
		"console: {webrtc_listen: '" + taken.Addr().String() + "'}": "address already in use",
	} {
		fault := reload(bad)
		require.Contains(t, fault, "configuration: the old settings are still in use")
		require.Contains(t, fault, cause)
		status := run[api.Status](s, "status")[0]
		require.Equal(t, match.Strict, status.Security)
		require.Equal(t, "front", status.Daemon.Cameras[0].Name)
	}

	require.Equal(t, "configuration: restart Lintel for it to take the new recognition.detector", reload(strings.Replace(good, "{security", "{detector: yunet, security", 1)))
	require.Empty(t, reload(good))
	s.awaitFrames()
	require.Len(t, daemon.children(), 1)
	daemon.stop()
	subscriber.WaitFor("lintel/hall/health", `"fault":"configuration","active":false`)
}
