//go:build bench

package bench

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/testkit"
	"lintel/testkit/mqtttest"
	"lintel/testkit/rtspcam"
)

// process is a program that runs until it is stopped, or the test ends.
type process struct {
	site
	pid  int
	stop func()
}

func (s site) start(cmd *exec.Cmd) process {
	require.NoError(s, cmd.Start())
	stop := sync.OnceFunc(func() {
		require.NoError(s, cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait() // the error names the signal
	})
	s.Cleanup(stop)
	return process{s, cmd.Process.Pid, stop}
}

// serve starts a daemon, with a broker and a subscriber to it.
func (s site) serve(cameras ...string) (process, *mqtttest.Subscriber) {
	broker := mqtttest.StartMosquitto(s, mqtttest.Config{})
	subscriber, args := broker.Subscribe("lintel/#"), []string{"serve", "--mqtt", broker.URL()}
	for _, camera := range cameras {
		args = append(args, "--camera", camera)
	}
	return s.start(s.lintel(args...)), subscriber
}

func isMatch(m mqtttest.Message) bool { return strings.HasSuffix(m.Topic, "/match") }

func (p process) children() (children []process) {
	for _, pid := range testkit.Children(p, p.pid) {
		children = append(children, process{site: p.site, pid: pid})
	}
	return children
}

// megabytes reads a line of smaps_rollup, such as Pss.
func (p process) megabytes(kind string) float64 {
	return testkit.Megabytes(p, p.pid, "smaps_rollup", kind)
}

// asCamera is how a door camera compresses its video.
var asCamera = rtspcam.Options{Encoding: "-preset veryfast -crf 23 -g 60"}

func TestMemory(t *testing.T) {
	const settle = 5 * time.Second
	s, camera := newContest(t, clipPeople), rtspcam.New(t, asCamera)
	camera.Loop(testkit.Clip(t, "bird"))
	// Anonymous memory is the part that the kernel cannot take back.
	anonymous := map[string][]float64{}
	peer := func(way string) func() float64 {
		return func() float64 {
			cmd := s.peer(way, "watch", camera.URL())
			cmd.Env = append(cmd.Env, "OPENCV_FFMPEG_CAPTURE_OPTIONS=rtsp_transport;tcp")
			stdout, err := cmd.StdoutPipe()
			require.NoError(t, err)
			p := s.start(cmd)
			defer p.stop()
			line, err := bufio.NewReader(stdout).ReadBytes('\n')
			require.NoError(t, err)
			require.Equal(t, []string{"B"}, decode[answer](t, line)[0].Names)
			go io.Copy(io.Discard, stdout) //nolint:errcheck // it ends with the peer
			time.Sleep(settle)
			anonymous[way] = append(anonymous[way], p.megabytes("Pss_Anon"))
			return p.megabytes("Pss")
		}
	}
	var resident []float64
	mb := inTurns(3, func() float64 {
		daemon, subscriber := s.serve(camera.URL())
		defer daemon.stop()
		require.Contains(t, subscriber.Wait(isMatch).Payload, `"name":"B"`)
		time.Sleep(settle)
		children := daemon.children()
		require.Len(t, children, 1)
		resident = append(resident, daemon.megabytes("Rss"))
		anonymous["lintel"] = append(anonymous["lintel"], daemon.megabytes("Pss_Anon")+children[0].megabytes("Pss_Anon"))
		t.Logf("PSS: the daemon %.0f MB, its child %.0f MB", daemon.megabytes("Pss"), children[0].megabytes("Pss"))
		return daemon.megabytes("Pss") + children[0].megabytes("Pss")
	}, peer("tuned"), peer("shipped"))
	r := row{t, "Memory (PSS), daemon and one VGA camera", "MB", mb[0]}
	r.beats("tuned", mb[1], 1/0.6, 1/0.4)
	r.beats("shipped", mb[2], 1/0.6, 1/0.4)
	r = row{t, "The anonymous part of that", "MB", sorted(anonymous["lintel"]...)}
	r.beats("tuned", sorted(anonymous["tuned"]...), 0, 0)
	r.beats("shipped", sorted(anonymous["shipped"]...), 0, 0)
	row{t, "Resident memory of that daemon alone", "MB", sorted(resident...)}.within(100, 0)
}

// emptyScene is the doorway before anybody comes, with its sensor's noise.
const emptyScene = "trim=end_frame=90,scale=640:480,setsar=1"

// TestEmptyScene counts all the daemon's time. Its child decodes, and is told apart.
func TestEmptyScene(t *testing.T) {
	const window = 5 * time.Second
	s, camera := newSite(t, clipPeople), rtspcam.New(t, asCamera)
	camera.Loop(testkit.FFmpeg(t, "empty.mp4", "-vf "+emptyScene+" -r 15 -crf 12", s.dataset(doorway)))
	daemon, _ := s.serve(camera.URL())
	require.Eventually(t, func() bool { return len(camera.Sent()) > 45 }, mqtttest.Patience, 100*time.Millisecond)
	var own, decoding []float64
	for child := daemon.children()[0]; len(own) < 3; {
		before, childBefore, sent := testkit.ProcessorTime(t, daemon.pid), testkit.ProcessorTime(t, child.pid), len(camera.Sent())
		time.Sleep(window)
		own = append(own, 100*(testkit.ProcessorTime(t, daemon.pid)-before).Seconds()/window.Seconds())
		decoding = append(decoding, 100*(testkit.ProcessorTime(t, child.pid)-childBefore).Seconds()/window.Seconds())
		require.InDelta(t, 15*window.Seconds(), len(camera.Sent())-sent, 3)
	}
	row{t, "An empty VGA scene at 15 frames/s, beyond decoding", "% of a core", sorted(own...)}.within(1, 0)
	row{t, "Receiving and decoding that scene", "% of a core", sorted(decoding...)}.tell()
}

// TestQuietHour stands in for the hour with a new daemon that has seen only an empty
// scene, for some seconds. No network has met a face, and nothing in Lintel cools
// further with time. The wait runs from the camera's sending of the first frame with the face.
func TestQuietHour(t *testing.T) {
	s := newSite(t, clipPeople)
	var waits []float64
	for i, name := range []string{"help", "bird", "learn", "please", "want"} {
		quiet := 90 - i // The person comes at odd and at even frames.
		clip := testkit.FFmpeg(t, "visit.mp4", fmt.Sprintf(
			"-filter_complex [0]%s,trim=end_frame=%d[a];[1]setsar=1,fps=30[b];[a][b]concat -r 30 -preset ultrafast -crf 12", emptyScene, quiet),
			s.dataset(doorway), testkit.Clip(t, name))
		camera := rtspcam.New(t, asCamera)
		camera.Play(clip)
		daemon, subscriber := s.serve(camera.URL())
		waits = append(waits, milliseconds(subscriber.Wait(isMatch).At.Sub(camera.Sent()[quiet])))
		daemon.stop()
	}
	t.Log(waits)
	require.Positive(t, sorted(waits...)[0])
	row{t, "After a quiet spell, first frame to `match` at the subscriber", "ms", sorted(waits...)}.within(200, 150)
}
