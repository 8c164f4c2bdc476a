package capture

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"github.com/stretchr/testify/require"

	"lintel/capture/wire"
	"lintel/testkit"
	"lintel/testkit/boardtest"
	"lintel/testkit/rtspcam"
)

func twoCameraPi() boardtest.Tree {
	return boardtest.Pi5().Sensor(boardtest.Pi5Socket1, "imx708").Sensor(boardtest.Pi5Socket0, "imx219")
}

func TestListGivesNamesThatLast(t *testing.T) {
	pi := twoCameraPi().Webcam(10, "Twin", 3).Webcam(8, "HD Pro Webcam C920", 1).Webcam(12, "Twin", 2)
	require.Equal(t, []Attached{
		{"csi", "imx219", "csi:i2c@88000/imx219@10", "csi:0"},
		{"csi", "imx708", "csi:i2c@80000/imx708@10", "csi:1"},
		{"usb", "HD Pro Webcam C920", "/dev/v4l/by-id/usb-HD_Pro_Webcam_C920-video-index0", "usb:8"},
		{"usb", "Twin", "/dev/v4l/by-path/platform-xhci-usb-0:3:1.0-video-index0", "usb:10"},
		{"usb", "Twin", "/dev/v4l/by-path/platform-xhci-usb-0:2:1.0-video-index0", "usb:12"},
	}, List(pi))
	onDisk := t.TempDir()
	require.NoError(t, os.CopyFS(onDisk, pi))
	require.Equal(t, List(pi), List(os.DirFS(onDisk)))
	for _, c := range List(pi) {
		require.NoError(t, at(c.URL).Validate())
		require.Equal(t, c.URL, at(c.URL).String())
		require.False(t, at(c.URL).IsNetwork())
	}

	for name := range pi.MapFS { // as in a container
		if strings.HasPrefix(name, "dev/v4l/") {
			delete(pi.MapFS, name)
		}
	}
	require.Equal(t, "usb:8", List(pi)[2].URL)
	require.Empty(t, List(boardtest.Pi4()))
	require.Empty(t, List(fstest.MapFS{}))
}

func TestTheWrongDeviceGivesItsRemedyAtOnce(t *testing.T) {
	for _, test := range []struct {
		board     boardtest.Tree
		url, want string
	}{
		{boardtest.Pi4(), "/dev/video0", "use csi:0"},
		{boardtest.Pi5(), "usb:0", "use csi:0"},
		{boardtest.Pi4().Link("dev/v4l/by-path/csi", "dev/video0"), "/dev/v4l/by-path/csi", "use csi:0"},
		{boardtest.Jetson("Nano"), "usb:0", "use csi:0"},
		{boardtest.Pi4(), "usb:10", "no camera"},
		{boardtest.Pi4(), "csi:0", "camera_auto_detect"},
		{boardtest.Jetson("Nano"), "csi:0", "jetson-io"},
		{twoCameraPi(), "csi:2", "no such CSI camera"},
		// The camera that is left does not take the place of the other.
		{boardtest.Pi5().Sensor(boardtest.Pi5Socket1, "imx219"), "csi:i2c@88000/imx219@10", "no such CSI camera"},
		{twoCameraPi(), "csi:0 ! fakesink", "needs a camera's number"},
	} {
		_, err := Probe(t.Context(), at(test.url), Options{Root: test.board, Program: "is never started"})
		require.ErrorContains(t, err, test.want, test.url)
		failure, _ := errors.AsType[*ProbeError](err)
		require.Equal(t, StepAddress, failure.Step)
	}
}

func TestTheRealLibcameraTakesThePipelineAndMissesTheSensor(t *testing.T) {
	root := boardtest.Pi4().Sensor(boardtest.Pi4Socket, "absent")
	_, err := Probe(t.Context(), at("csi:0"), Options{Root: root, Program: testkit.CaptureProgram(t)})
	require.ErrorContains(t, err, "libcamera cannot use the camera")
}

func TestMissingPluginsOfABoard(t *testing.T) {
	camera := start(t, at(rtspcam.New(t, rtspcam.Options{}).URL()), Options{Root: boardtest.Jetson("NX").Sensor(boardtest.JetsonSocket0, "imx219")})
	require.True(t, camera.encoded(2)[0].Key)
	require.Equal(t, Stats{Width: 640, Height: 480}, still(camera.Stats()), "software serves")
	_, err := Probe(t.Context(), at("csi:0"), camera.options)
	require.ErrorContains(t, err, "install nvidia-l4t-gstreamer")
}

// still leaves out what changes with each frame.
func still(s Stats) Stats {
	s.Frames, s.Dropped = 0, 0
	return s
}

// encoded watches the preview for so many pictures.
func (r *rig) encoded(count int) []wire.Picture {
	r.tb.Helper()
	return r.pictures(wire.Wish{Encoded: true}, func(got []wire.Picture) bool { return len(got) == count })
}

func (r *rig) pictures(wish wire.Wish, enough func([]wire.Picture) bool) (got []wire.Picture) {
	r.tb.Helper()
	pictures := make(chan wire.Picture, 1000)
	r.Tap().Receive(func(p wire.Picture, _ time.Time) {
		if len(p.Parts) > 0 && len(pictures) < cap(pictures) {
			pictures <- p
		}
	})
	r.Tap().Wish(wish)
	for late := time.After(patience); !enough(got); {
		select {
		case p := <-pictures:
			got = append(got, p)
		case <-late:
			require.FailNow(r.tb, "too few pictures came", "%d", len(got))
		}
	}
	return got
}

// play decodes H.264 that must have no flaw, and gives each frame's mean colour as BGR.
func play(tb testing.TB, pictures []wire.Picture) [][]byte {
	var units h264.AnnexB
	for _, p := range pictures {
		units = append(units, p.Parts...)
	}
	video, err := units.Marshal()
	require.NoError(tb, err)
	var complaints bytes.Buffer
	ffmpeg := exec.Command("ffmpeg", strings.Fields("-v error -f h264 -i - -vsync passthrough -vf format=bgr24,scale=1:1:flags=area -f rawvideo -")...)
	ffmpeg.Stdin, ffmpeg.Stderr = bytes.NewReader(video), &complaints
	colours, err := ffmpeg.Output()
	require.NoError(tb, err)
	require.Empty(tb, complaints.String())
	require.Len(tb, colours, 3*len(pictures))
	return slices.Collect(slices.Chunk(colours, 3))
}

func TestBoards(t *testing.T) {
	elements := boardtest.Install(t)
	const blue = "gst:videotestsrc is-live=true pattern=blue ! video/x-raw,format=RGB,width=323,height=241"

	t.Run("CSI", func(t *testing.T) {
		jetson := boardtest.Jetson("Nano").Sensor(boardtest.JetsonSocket1, "imx477").Sensor(boardtest.JetsonSocket0, "imx219")
		for _, test := range []struct {
			board     boardtest.Tree
			url, used string
		}{
			{twoCameraPi(), "csi:0", "libcamerasrc camera-name=" + boardtest.Pi5Socket0 + "/imx219@10\n"},
			{twoCameraPi(), "csi:i2c@80000/imx708@10", "libcamerasrc camera-name=" + boardtest.Pi5Socket1 + "/imx708@10\n"},
			{jetson, "csi:i2c@1/imx477@10", "nvarguscamerasrc sensor-id=1\nnvvidconv\n"},
		} {
			frame, err := Probe(t.Context(), at(test.url), Options{Root: test.board, Program: testkit.CaptureProgram(t)})
			require.NoError(t, err, test.url)
			require.Equal(t, []int{1280, 720}, []int{frame.Width, frame.Height})
			require.InDeltaSlice(t, []byte{255, 0, 0}, frame.Pix[:3], 4)
			require.Equal(t, test.used, elements.Used())
		}
	})

	for _, test := range []struct {
		name             string
		board            boardtest.Tree
		codec            rtspcam.Codec
		decoder, encoder string
	}{
		{"Pi 4", boardtest.Pi4(), rtspcam.H264, "v4l2h264dec", "v4l2h264enc"},
		{"Pi 4 with H.265", boardtest.Pi4(), rtspcam.H265, "", "v4l2h264enc"},
		{"Pi 5", boardtest.Pi5(), rtspcam.H264, "", ""},
		{"Orin Nano", boardtest.Jetson("Nano"), rtspcam.H264, "nvv4l2decoder", ""},
		{"Orin NX", boardtest.Jetson("NX"), rtspcam.H265, "nvv4l2decoder", "nvv4l2h264enc"},
	} {
		t.Run(test.name, func(t *testing.T) {
			server := rtspcam.New(t, rtspcam.Options{Codec: test.codec})
			camera := start(t, at(server.URL()), Options{Root: test.board})
			require.InDelta(t, 128, camera.frame().Pix[0], 4)
			require.InDeltaSlice(t, []byte{128, 128, 128}, play(t, camera.encoded(4))[3], 6)
			server.Loop(testkit.FFmpeg(t, "a.y4m", counting("328x248", 30, 30)))
			camera.await(func(s Stats) bool { return s.Width == 328 })
			camera.pictures(wire.Wish{Encoded: true, Key: true}, func(got []wire.Picture) bool { return len(got) > 1 && got[len(got)-1].Key })
			require.Equal(t, Stats{Width: 328, Height: 248, Hardware: test.decoder != ""}, still(camera.Stats()))
			camera.stop()
			used := elements.Used()
			for _, codec := range []string{"v4l2h264dec", "v4l2h264enc", "nvv4l2decoder", "nvv4l2h264enc"} {
				require.Equal(t, codec == test.decoder || codec == test.encoder, strings.Contains("\n"+used, "\n"+codec), "%s in %s", codec, used)
			}
		})
	}

	for _, how := range []string{"fail", "hang", "crash"} {
		t.Run(fmt.Sprint("a decoder that will ", how), func(t *testing.T) {
			elements.Break(t, how)
			camera := start(t, at(rtspcam.New(t, rtspcam.Options{}).URL()), Options{Root: boardtest.Pi4(), StallTimeout: 2 * time.Second})
			camera.await(func(s Stats) bool { return s.Frames > 5 })
			require.Equal(t, Stats{Width: 640, Height: 480, Restarts: 1}, still(camera.Stats()))
			require.Contains(t, elements.Used(), "v4l2h264dec")
			require.Empty(t, camera.health)
		})
		t.Run(fmt.Sprint("an encoder that will ", how), func(t *testing.T) {
			elements.Break(t, how)
			camera := start(t, at(blue), Options{Root: boardtest.Pi4()})
			for _, colour := range play(t, camera.encoded(6)) {
				require.InDeltaSlice(t, []byte{255, 0, 0}, colour, 8)
			}
			require.Contains(t, elements.Used(), "v4l2h264enc")
			require.Empty(t, camera.health)
		})
	}

	t.Run("an outage is not blamed on the hardware", func(t *testing.T) {
		server := rtspcam.New(t, rtspcam.Options{})
		camera := start(t, at(server.URL()), Options{Root: boardtest.Pi4()})
		camera.frame()
		server.Stop()
		require.ErrorContains(t, camera.change(), "connection to the camera was lost")
		before := camera.Stats().Frames
		server.Start()
		camera.await(func(s Stats) bool { return s.Frames > before })
		require.True(t, camera.Stats().Hardware)
	})
}
