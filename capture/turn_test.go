package capture

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"github.com/stretchr/testify/require"

	"lintel/capture/wire"
	"lintel/face"
	"lintel/testkit"
	"lintel/testkit/rtspcam"
)

func TestEveryTurnAgreesWithFFmpeg(t *testing.T) {
	clip := testkit.FFmpeg(t, "a.avi", "-f lavfi -i testsrc=65x47 -frames:v 3 -c:v ffv1 -pix_fmt bgr0")
	var previous Turn
	var last face.Image
	for rotate, filter := range map[int]string{0: "null", 90: "transpose=clock", 180: "hflip,vflip", 270: "transpose=cclock"} {
		for mirror, flip := range map[bool]string{false: "", true: ",hflip"} {
			want, err := os.ReadFile(testkit.FFmpeg(t, "a.raw", "-f rawvideo -pix_fmt bgr24 -vf "+filter+flip, clip))
			require.NoError(t, err)
			turn := Turn{Rotate: rotate, Mirror: mirror}
			frames, err := OpenTurnedClip(t.Context(), clip, turn, time.Now(), Options{Program: testkit.CaptureProgram(t)})
			require.NoError(t, err)
			var frame face.Frame
			for pix := range slices.Chunk(want, 3*65*47) {
				frame, err = frames.Next()
				require.NoError(t, err)
				require.True(t, bytes.Equal(pix, frame.Pix), "%d %v", rotate, mirror)
			}
			if last.Pix != nil {
				require.Equal(t, frame.Image, TurnInstead(last, previous, turn))
			}
			previous, last = turn, face.Image{Width: frame.Width, Height: frame.Height, Pix: bytes.Clone(frame.Pix)}
			require.NoError(t, frames.Close())
		}
	}
	for _, rotate := range []int{-90, 45, 360} {
		source := at("usb:0")
		source.Turn.Rotate = rotate
		require.ErrorContains(t, source.Validate(), "0, 90, 180 or 270")
	}
}

// sizeOf is zero for H.264 that is no key frame.
func sizeOf(tb testing.TB, p wire.Picture) image.Point {
	if p.Coding == wire.JPEG {
		header, err := jpeg.DecodeConfig(bytes.NewReader(p.Parts[0]))
		require.NoError(tb, err)
		return image.Pt(header.Width, header.Height)
	}
	for _, unit := range p.Parts {
		if sps := new(h264.SPS); sps.Unmarshal(unit) == nil {
			return image.Pt(sps.Width(), sps.Height())
		}
	}
	return image.Point{}
}

// awaitPreview watches until both of the encoders have given each size, and the camera's own video nothing.
func (r *rig) awaitPreview(sizes ...image.Point) {
	r.tb.Helper()
	r.pictures(wire.Wish{Original: true, Encoded: true, JPEG: true, Key: true}, func(got []wire.Picture) bool {
		seen := map[string]bool{}
		for _, p := range got {
			require.NotEqual(r.tb, wire.Original, p.Coding)
			seen[fmt.Sprint(p.Coding, sizeOf(r.tb, p))] = true
		}
		return len(got) > 20 && !slices.ContainsFunc(sizes, func(s image.Point) bool {
			return !seen[fmt.Sprint(wire.Encoded, s)] || !seen[fmt.Sprint(wire.JPEG, s)]
		})
	})
}

func TestThePreviewIsTurnedWithTheFrames(t *testing.T) {
	server := rtspcam.New(t, rtspcam.Options{Encoding: "-g 2"})
	source := at(server.URL())
	source.Turn.Rotate = 90
	camera := start(t, source, Options{})
	require.Equal(t, 480, camera.frame().Width)
	camera.awaitPreview(image.Pt(480, 640))
	server.Loop(testkit.FFmpeg(t, "a.y4m", counting("328x248", 30, 30)))
	camera.awaitPreview(image.Pt(248, 328))
}

func TestOddAndChangingSizes(t *testing.T) {
	joined := func(name, options string, sizes ...string) string {
		var all []byte
		for _, size := range sizes {
			part, err := os.ReadFile(testkit.FFmpeg(t, name, fmt.Sprintf("-f lavfi -i color=white,scale=%s -frames:v 10 %s", size, options)))
			require.NoError(t, err)
			all = append(all, part...)
		}
		return writeFile(t, name, all)
	}
	sizes := []string{"65:47", "321:243", "17:19"}
	for _, file := range []string{joined("a.h264", "-pix_fmt yuv444p", sizes...), joined("a.mjpeg", "", sizes...), joined("a.ts", "-c:v libx264", "64:48", "322:242", "16:16")} {
		var widths []int
		require.NoError(t, readClip(t, file, func(frame face.Frame) {
			require.Greater(t, slices.Min(frame.Pix), byte(245), "%s, frame %d", file, frame.Index)
			widths = append(widths, frame.Width)
		}))
		require.GreaterOrEqual(t, len(widths), 29, file) // a TS may lose the frame at a join
		require.Len(t, slices.Compact(widths), 3, file)
	}

	const part = " videotestsrc num-buffers=%d ! video/x-raw,format=I420,width=%d,height=%d,framerate=15/1 ! parts."
	pipeline := "gst:" + fmt.Sprintf(part, 1, 1, 1) + fmt.Sprintf(part, 30, 65, 47) + fmt.Sprintf(part, 900, 321, 243) + " concat name=parts"
	start(t, at(pipeline), Options{}).awaitPreview(image.Pt(64, 46), image.Pt(320, 242))
	start(t, at(joined("a.mjpeg", "", sizes...)), Options{}).awaitPreview(image.Pt(64, 46), image.Pt(320, 242), image.Pt(16, 18))
}
