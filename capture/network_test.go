package capture

import (
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/secret"
	"lintel/testkit"
	"lintel/testkit/rtspcam"
)

const nastyPassword = `hush@/?#:^ "'\!&ü%41`

var codecs = map[string]rtspcam.Codec{"H264": rtspcam.H264, "H265": rtspcam.H265, "MJPEG": rtspcam.MJPEG}

func withLogin(address, login string) Source {
	return at(strings.Replace(address, "://", "://"+login+"@", 1))
}

func TestRTSPHoldsNoFrameBackAndFollowsTheSize(t *testing.T) {
	for name, codec := range codecs {
		t.Run(name, func(t *testing.T) {
			requireNoLeaks(t)
			server := rtspcam.New(t, rtspcam.Options{Codec: codec, Audio: true})
			camera := start(t, at(server.URL()), Options{})
			require.Equal(t, 640, camera.frame().Width)

			server.Loop(testkit.FFmpeg(t, "a.y4m", counting("328x248", 30, 30)))
			camera.await(func(s Stats) bool { return s.Width == 328 })
			server.Stall(true)
			// The last frame sent must come out with no other to push it.
			server.Loop(testkit.FFmpeg(t, "b.y4m", counting("328x248", 30, 30)))
			before := len(server.Sent())
			server.Stall(false)
			require.Eventually(t, func() bool { return len(server.Sent()) > before+3 }, patience, time.Millisecond)
			server.Stall(true)
			last, resumed := (len(server.Sent())-before-1)%30, server.Sent()[before]
			for frame := camera.frame(); frame.Time.Before(resumed) || numberOf(t, frame) != last; {
				frame = camera.frame()
			}
			require.Empty(t, camera.health)
		})
	}
}

func TestRTSPSurvivesTheLossOfItsStream(t *testing.T) {
	requireNoLeaks(t)
	server := rtspcam.New(t, rtspcam.Options{})
	server.Stop()
	camera := start(t, at(server.URL()), Options{StallTimeout: time.Second})
	require.ErrorContains(t, camera.change(), "connection was refused")
	server.Start()
	require.NoError(t, camera.change())

	server.Stall(true)
	require.ErrorContains(t, camera.change(), "no frame came")
	server.Stall(false)
	require.NoError(t, camera.change())

	server.Stop()
	require.ErrorContains(t, camera.change(), "connection to the camera was lost")
	server.Start()
	for camera.change() != nil {
		continue // it may be refused once more
	}
	<-server.Play(testkit.FFmpeg(t, "a.y4m", counting("320x240", 30, 3)))
	camera.await(func(s Stats) bool { return s.Width == 640 })
}

func TestPasswordsWorkAndShowNowhere(t *testing.T) {
	t.Setenv("LINTEL_CAMERA_PASSWORD", nastyPassword)
	digest := rtspcam.New(t, rtspcam.Options{User: "admin", Password: nastyPassword})
	basic := rtspcam.New(t, rtspcam.Options{User: "admin", Password: `hush@/?# "!`, Basic: true})
	for name, source := range map[string]Source{
		"raw":     withLogin(digest.URL(), "admin:"+nastyPassword),
		"encoded": withLogin(digest.URL(), url.UserPassword("admin", nastyPassword).String()),
		"fields":  {URL: secret.New(digest.URL()), User: "admin", Password: secret.New(nastyPassword)},
		"basic":   withLogin(basic.URL(), `admin:hush@/?# "!`),
	} {
		t.Run(name, func(t *testing.T) {
			camera := start(t, source, Options{})
			camera.frame()
			child := onlyChild(t)
			shown := testkit.ProcFile(t, child, "cmdline") + testkit.ProcFile(t, child, "environ") + fmt.Sprintf("%v %+v %#v", source, source, source)
			require.NoError(t, syscall.Kill(child, syscall.SIGQUIT)) // prints every stack
			shown += camera.change().Error()
			camera.stop()
			require.NotContains(t, shown+camera.log.String(), "hush")
		})
	}
}

func TestNetworkFaultsNameTheirCause(t *testing.T) {
	server := rtspcam.New(t, rtspcam.Options{User: "admin", Password: "right"})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, "<html>")
		case "/snapshot":
			fmt.Fprint(w, "\xff\xd8\xff")
		case "/video":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer web.Close()
	for _, test := range []struct {
		source Source
		want   string
	}{
		{at(server.URL()), "check the user and password"},
		{withLogin(server.URL(), "admin:"+nastyPassword), "check the user and password"},
		{withLogin(server.URL()+"bell?token=hush", "admin:right"), "no stream at this path"},
		{withLogin(strings.Replace(web.URL, "http", "rtsp", 1)+"/?token=hush", "admin:hush"), "protocol and port"},
		{withLogin(web.URL+"/video", "admin:hush"), "check the user and password"},
		{at(web.URL), "web page"},
		{at(web.URL + "/snapshot"), "single snapshot"},
		{at(web.URL + "/busy?token=hush"), "status 503"},
	} {
		camera := start(t, test.source, Options{})
		err := camera.change()
		camera.stop()
		require.ErrorContains(t, err, test.want)
		require.NotContains(t, err.Error()+camera.log.String(), "hush")
	}
}

func TestMissingPluginIsNamed(t *testing.T) {
	t.Setenv("GST_PLUGIN_SYSTEM_PATH", t.TempDir())
	t.Setenv("GST_REGISTRY", filepath.Join(t.TempDir(), "registry"))
	camera := start(t, at(rtspcam.New(t, rtspcam.Options{}).URL()), Options{})
	require.ErrorContains(t, camera.change(), "install its plugin")
}

func TestSelfSignedCameraIsTrustedByFingerprintAlone(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	server := rtspcam.New(t, rtspcam.Options{TLS: &tls.Config{Certificates: donor.TLS.Certificates}})
	source, fingerprint := at(server.URL()), fmt.Sprintf("%x", sha256.Sum256(donor.Certificate().Raw))
	require.ErrorContains(t, start(t, source, Options{}).change(), "set the fingerprint "+fingerprint)
	source.Fingerprint = strings.Repeat("AB:", 31) + "AB"
	require.ErrorContains(t, start(t, source, Options{}).change(), "not the configured one")
	source.Fingerprint = fingerprint
	require.Equal(t, 640, start(t, source, Options{}).frame().Width)
}

func TestMJPEGOverHTTP(t *testing.T) {
	requireNoLeaks(t)
	pictures := make(chan []byte, 2)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != nastyPassword {
			w.Header().Set("WWW-Authenticate", `Basic realm="camera"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "multipart/x-mixed-replace; boundary=frame")
		for picture := range pictures {
			fmt.Fprintf(w, "--frame\r\nContent-Type: image/jpeg\r\n\r\n%s\r\n", picture)
			w.(http.Flusher).Flush()
		}
	}))
	defer web.Close()
	defer close(pictures)
	camera := start(t, withLogin(web.URL, "admin:"+nastyPassword), Options{})
	for _, width := range []int{65, 65, 65, 65, 641, 33} {
		picture, err := os.ReadFile(testkit.FFmpeg(t, "a.jpg", fmt.Sprintf("-f lavfi -i color=white,scale=%d:47 -frames:v 1", width)))
		require.NoError(t, err)
		pictures <- []byte("\xff\xd8damaged\xff\xd9")
		pictures <- picture
		frame := camera.frame()
		require.Equal(t, width, frame.Width)
		require.Greater(t, slices.Min(frame.Pix), byte(250))
	}
}

// BenchmarkRTSP gives the median time from a frame's being sent to Next's returning it.
func BenchmarkRTSP(b *testing.B) {
	for name, codec := range codecs {
		b.Run(name, func(b *testing.B) {
			server := rtspcam.New(b, rtspcam.Options{Codec: codec})
			server.Loop(testkit.Clip(b, "milk"))
			testkit.CaptureProgram(b)
			before := childCPU(b)
			camera := start(b, at(server.URL()), Options{})
			var delays []time.Duration
			for b.Loop() {
				index := camera.frame().Index
				delays = append(delays, time.Since(server.Sent()[index]))
			}
			slices.Sort(delays)
			b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "delay-ms")
			b.ReportMetric(childMemory(b), "pss-MB")
			camera.stop()
			b.ReportMetric((childCPU(b)-before).Seconds()*1000/float64(camera.Stats().Frames), "cpu-ms/frame")
		})
	}
}
