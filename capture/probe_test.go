package capture

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/capture/wire"
	"lintel/testkit"
	"lintel/testkit/rtspcam"
)

func TestProbeNamesTheStepThatFailed(t *testing.T) {
	requireNoLeaks(t)
	options := Options{Program: testkit.CaptureProgram(t)}
	server, off := rtspcam.New(t, rtspcam.Options{User: "admin", Password: "right"}), rtspcam.New(t, rtspcam.Options{})
	off.Stop()
	failedStep := func(source Source) Step {
		_, err := Probe(t.Context(), source, options)
		failure, ok := errors.AsType[*ProbeError](err)
		require.True(t, ok, err)
		require.NotContains(t, err.Error(), "hush")
		return failure.Step
	}
	require.Equal(t, StepAddress, failedStep(at("ftp://127.0.0.1/")))
	require.Equal(t, StepAddress, failedStep(at(filepath.Join(t.TempDir(), "absent.mp4"))))
	require.Equal(t, StepConnect, failedStep(at(off.URL())))
	require.Equal(t, StepSignIn, failedStep(withLogin(server.URL(), "admin:hush")))
	require.Equal(t, StepStream, failedStep(withLogin(server.URL()+"bell", "admin:right")))
	require.Equal(t, StepDecode, failedStep(at(writeFile(t, "a.mp4", []byte("no video")))))

	source := withLogin(server.URL(), "admin:right")
	frame, err := Probe(t.Context(), source, options)
	require.NoError(t, err)
	require.Len(t, frame.Pix, 3*640*480)
	require.InDelta(t, 128, frame.Pix[0], 4)

	server.Stall(true)
	options.StartTimeout = time.Second
	require.Equal(t, StepStream, failedStep(source))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Probe(ctx, source, options)
	require.Equal(t, context.Canceled, err)
}

func TestANetworkSourceIsOnlyEverDialled(t *testing.T) {
	for _, local := range []string{"", "door.mp4", "./rtsp://host/a", "file:///door.mp4", "/dev/video0", "usb:0", "gst:rtspsrc location=rtsp://host/a", "gst://host"} {
		require.False(t, at(local).IsNetwork(), local)
	}
	require.True(t, at("rtsps://admin:p@ss@host:322/a").IsNetwork())
	pieces := rapid.SampledFrom([]string{"rtsp", "HTTP", "https", "file", "gst:", "usb:", "://", "/", "..", "@", ":", " ! filesrc ", "host", "\n", "\x00", "%"})
	rapid.Check(t, func(t *rapid.T) {
		source := at(rapid.SampledFrom([]string{"", "rtsp://", "http://"}).Draw(t, "start") + strings.Join(rapid.SliceOf(pieces).Draw(t, "rest"), ""))
		if job, err := source.job(); err == nil && source.IsNetwork() {
			require.Regexp(t, `^(rtsp|http)s?://[^/]`, job.Target)
		} else if err == nil {
			require.NotContains(t, []wire.Kind{wire.RTSP, wire.HTTP}, job.Kind)
		}
	})
}

func TestACameraCannotSendTheChildToAFile(t *testing.T) {
	picture := testkit.FFmpeg(t, "a.jpg", counting("64x48", 25, 1))
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/redirect" {
			http.Redirect(w, r, "file://"+picture, http.StatusFound)
			return
		}
		_, _ = w.Write([]byte("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nfile://" + picture + "\n#EXT-X-ENDLIST\n"))
	}))
	defer web.Close()
	for _, path := range []string{"/redirect", "/list.m3u8"} {
		_, err := Probe(t.Context(), at(web.URL+path), Options{Program: testkit.CaptureProgram(t)})
		require.ErrorAs(t, err, new(*ProbeError), path)
	}
}

func TestSnapshotsAreWholeAndTakeNothingFromNext(t *testing.T) {
	requireNoLeaks(t)
	server := rtspcam.New(t, rtspcam.Options{})
	server.Loop(testkit.FFmpeg(t, "a.y4m", counting("320x240", 200, 30)))
	camera := start(t, at(server.URL()), Options{StallTimeout: 2 * time.Second})
	camera.frame()
	kept, err := camera.Snapshot(t.Context())
	require.NoError(t, err)
	number := numberOf(t, kept)
	for range 60 {
		camera.frame()
		frame, err := camera.Snapshot(t.Context())
		require.NoError(t, err)
		numberOf(t, frame)
	}
	require.Equal(t, number, numberOf(t, kept))

	before := camera.Stats().Frames
	camera.await(func(s Stats) bool { return s.Frames > before })
	server.Stop()
	require.Error(t, camera.change())
	require.Eventually(t, func() bool {
		_, err := camera.Snapshot(t.Context())
		return errors.Is(err, ErrNoFrame)
	}, patience, 50*time.Millisecond)
	require.False(t, camera.Live())
	require.Equal(t, camera.Stats().Frames-1, camera.frame().Index)
	camera.stop()
	_, err = camera.Snapshot(t.Context())
	require.ErrorIs(t, err, ErrStopped)
}
