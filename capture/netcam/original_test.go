package netcam

import (
	"os"
	"slices"
	"testing"

	"github.com/bluenviron/gortsplib/v5/pkg/format"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"github.com/stretchr/testify/require"

	"lintel/capture/wire"
	"lintel/testkit"
)

type watcher []wire.Picture

func (*watcher) WantsOriginal() bool         { return true }
func (w *watcher) Send(picture wire.Picture) { *w = append(*w, picture) }

// unitsOf gives the parameters and the slices of four frames.
func unitsOf(t *testing.T, options string) (sps, pps []byte, frames [][]byte) {
	data, err := os.ReadFile(testkit.FFmpeg(t, "a.h264", "-f lavfi -i color=gray:64x64 -frames:v 4 -c:v libx264 -threads 1 "+options))
	require.NoError(t, err)
	var units h264.AnnexB
	require.NoError(t, units.Unmarshal(data))
	units = slices.DeleteFunc(units, func(unit []byte) bool { return h264.NALUType(unit[0]&0x1f) == h264.NALUTypeSEI })
	return units[0], units[1], units[2:]
}

func TestOriginalBeginsAtAKeyFrameWithItsParameters(t *testing.T) {
	sps, pps, frames := unitsOf(t, "-bf 0")
	for name, described := range map[string]*format.H264{"in the description": {SPS: sps, PPS: pps}, "sent apart": {}} {
		var seen watcher
		o := newOriginal(described, &seen)
		o.pass(frames[1:2])
		if described.SPS == nil {
			o.pass(frames[:1])
			o.pass([][]byte{sps, pps})
		}
		o.pass(frames[:1])
		o.pass(frames[1:2])
		require.Len(t, seen, 2, name)
		require.True(t, seen[0].Key && !seen[1].Key, name)
		require.Equal(t, [][]byte{sps, pps, frames[0], frames[1]}, append(seen[0].Parts, seen[1].Parts...), name)
	}
}

func TestOriginalBreaksOffAtWhatBrowsersCannotPlay(t *testing.T) {
	for _, options := range []string{"-bf 2", "-bf 0 -flags +ildct", "-bf 0 -pix_fmt yuv420p10le"} {
		sps, pps, frames := unitsOf(t, options)
		var seen watcher
		newOriginal(&format.H264{}, &seen).pass([][]byte{sps, pps, frames[0]})
		require.Equal(t, watcher{{Coding: wire.Original}}, seen, options)
	}

	// Parameters need not announce B-frames.
	sps, pps, _ := unitsOf(t, "-bf 0")
	_, _, frames := unitsOf(t, "-bf 2 -b_strategy 0")
	var seen watcher
	o := newOriginal(&format.H264{SPS: sps, PPS: pps}, &seen)
	for i := range 3 { // I, P, B
		o.pass(frames[i : i+1])
	}
	require.Len(t, seen, 3)
	require.NotEmpty(t, seen[1].Parts)
	require.Empty(t, seen[2].Parts)
}
