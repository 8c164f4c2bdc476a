package capture

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/face"
	"lintel/testkit"
)

// readClip calls each for every frame, and returns the error that was not io.EOF.
func readClip(tb testing.TB, path string, each func(face.Frame)) error {
	tb.Helper()
	clip, err := OpenClip(tb.Context(), path, time.Unix(0, 0), Options{Program: testkit.CaptureProgram(tb)})
	if err != nil {
		return err
	}
	defer clip.Close()
	for {
		frame, err := clip.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		each(frame)
	}
}

func TestClipGivesEveryFrameAtItsOwnTime(t *testing.T) {
	requireNoLeaks(t)
	for name, options := range map[string]string{
		"b-frames.mp4": "-crf 1 -bf 3", "sound.mkv": "-f lavfi -i sine=d=3 -crf 1", "late.ts": "-c:v libx264 -crf 1",
		"a.avi": "-c:v mjpeg -q:v 2", "bare.h264": "-crf 1", "a.webm": "-lossless 1",
	} {
		t.Run(name, func(t *testing.T) {
			var count int64
			require.NoError(t, readClip(t, testkit.FFmpeg(t, name, counting("64x48", 25, 20)+options), func(frame face.Frame) {
				require.Equal(t, count, frame.Index)
				require.EqualValues(t, count, numberOf(t, frame))
				require.WithinDuration(t, time.UnixMilli(40*count), frame.Time, time.Millisecond)
				count++
			}))
			require.EqualValues(t, 20, count)
		})
	}
}

func TestClipOfUnevenPaceAndOddSize(t *testing.T) {
	path := testkit.FFmpeg(t, "a.mkv", "-f lavfi -i testsrc=65x47:d=8 -vf setpts=N*N/TB -vsync passthrough -pix_fmt yuv444p")
	var seconds []int64
	require.NoError(t, readClip(t, path, func(frame face.Frame) {
		require.Equal(t, []int{65, 47, 3 * 65 * 47}, []int{frame.Width, frame.Height, len(frame.Pix)})
		seconds = append(seconds, frame.Time.Unix())
	}))
	require.Equal(t, []int64{0, 1, 4, 9}, seconds[:4])
	require.Len(t, seconds, 200)
	require.True(t, slices.IsSorted(seconds))
}

func TestClipIsTurnedAsFFmpegTurnsIt(t *testing.T) {
	stored, err := os.ReadFile(testkit.FFmpeg(t, "a.mp4", "-f lavfi -i color=black:64x32:d=0.12,drawbox=0:0:16:16:white:fill -crf 1"))
	require.NoError(t, err)
	for degrees, matrix := range map[string][4]int32{"90": {0, 1, -1, 0}, "180": {-1, 0, 0, -1}, "270": {0, -1, 1, 0}} {
		t.Run(degrees, func(t *testing.T) {
			path := writeFile(t, "phone.mp4", withMatrix(stored, matrix))
			want, err := os.ReadFile(testkit.FFmpeg(t, "upright.raw", "-frames:v 1 -f rawvideo -pix_fmt bgr24", path))
			require.NoError(t, err)
			require.Less(t, want[0], byte(20), "the white corner has moved")
			require.NoError(t, readClip(t, path, func(frame face.Frame) {
				require.Equal(t, degrees == "180", frame.Width > frame.Height)
				require.InDeltaSlice(t, want, frame.Pix, 20)
			}))
		})
	}
}

func TestPathIsOnlyEverAFile(t *testing.T) {
	video, err := os.ReadFile(testkit.FFmpeg(t, "a.mp4", counting("64x48", 25, 3)))
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	for _, name := range []string{"0", "-", "concat:a|b", "usb:0", "a%03d.jpg", "videotestsrc ! appsink", "李\n\xff.txt"} {
		require.NoError(t, os.WriteFile(name, video, 0o600))
		count := 0
		require.NoError(t, readClip(t, name, func(face.Frame) { count++ }), name)
		require.Equal(t, 3, count, name)
	}
}

func TestBadClipsNameTheirCause(t *testing.T) {
	requireNoLeaks(t)
	half := func(name, options string) string {
		data, err := os.ReadFile(testkit.FFmpeg(t, name, "-f lavfi -i testsrc2=160x120:d=3 "+options))
		require.NoError(t, err)
		return writeFile(t, name, data[:len(data)/2])
	}
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	playlist := "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n" + testkit.FFmpeg(t, "a.ts", counting("64x48", 25, 5)) + "\n#EXT-X-ENDLIST\n"
	for _, test := range [][2]string{
		{filepath.Join(t.TempDir(), "absent.mp4"), "no such file"},
		{t.TempDir(), "folder"},
		{pipe, "not a video"},
		{writeFile(t, "a.mp4", nil), "empty"},
		{writeFile(t, "a.mp4", []byte("a shopping list\n")), "not a video"},
		{writeFile(t, "a.m3u8", []byte(playlist)), "not a video"},
		{testkit.FFmpeg(t, "sound.mp4", "-f lavfi -i sine=d=1"), "not a video"},
		{half("a.mp4", ""), "cut short"},
		{half("a.mp4", "-movflags faststart"), "cut short"},
		{half("a.mkv", ""), "cut short"},
		{testkit.FFmpeg(t, "huge.mkv", "-f lavfi -i color=black:4112x4096 -frames:v 1 -c:v mjpeg"), "4112x4096 are past the limit"},
	} {
		require.ErrorContains(t, readClip(t, test[0], func(face.Frame) {}), test[1], test[0])
	}
}

func TestClipEndsEarly(t *testing.T) {
	requireNoLeaks(t)
	path, options := testkit.FFmpeg(t, "a.mp4", counting("64x48", 25, 20)), Options{Program: testkit.CaptureProgram(t)}
	for want, end := range map[string]func(context.CancelFunc, *Clip){
		context.Canceled.Error(): func(cancel context.CancelFunc, _ *Clip) { cancel() },
		"already closed":         func(_ context.CancelFunc, clip *Clip) { require.NoError(t, clip.Close()) },
		"died (signal: killed)":  func(context.CancelFunc, *Clip) { require.NoError(t, syscall.Kill(onlyChild(t), syscall.SIGKILL)) },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		clip, err := OpenClip(ctx, path, time.Now(), options)
		require.NoError(t, err)
		require.Equal(t, 20, clip.Frames())
		end(cancel, clip)
		for err == nil {
			_, err = clip.Next()
		}
		require.ErrorContains(t, err, want)
		require.NoError(t, clip.Close())
		cancel()
	}
	_, err := OpenClip(t.Context(), path, time.Now(), Options{Program: filepath.Join(t.TempDir(), "absent")})
	require.ErrorContains(t, err, "cannot start lintel-capture")
}

func TestFramesCostNoAllocation(t *testing.T) {
	clip, err := OpenClip(t.Context(), testkit.FFmpeg(t, "a.mp4", counting("64x48", 25, 30)), time.Now(), Options{Program: testkit.CaptureProgram(t)})
	require.NoError(t, err)
	defer clip.Close()
	require.Zero(t, testing.AllocsPerRun(25, func() { _, err = clip.Next() }))
	require.NoError(t, err)
}

// BenchmarkClip gives the child's CPU time for a frame, its start included.
func BenchmarkClip(b *testing.B) {
	path := testkit.Shared(b, "datasets/chokepoint/doorway.mp4")
	testkit.CaptureProgram(b)
	var frames, memory float64
	before := childCPU(b)
	for b.Loop() {
		require.NoError(b, readClip(b, path, func(frame face.Frame) {
			if frames++; frame.Index == 700 {
				memory = childMemory(b)
			}
		}))
	}
	b.ReportMetric((childCPU(b)-before).Seconds()*1000/frames, "cpu-ms/frame")
	b.ReportMetric(memory, "pss-MB")
}
