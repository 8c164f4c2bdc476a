package netcam

import (
	"slices"

	"github.com/bluenviron/gortsplib/v5/pkg/format"
	"github.com/bluenviron/gortsplib/v5/pkg/format/rtph264"
	"github.com/bluenviron/mediacommon/v2/pkg/bits"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"github.com/pion/rtp"

	"lintel/capture/wire"
)

// Preview takes a camera's own H.264, while that is wanted.
type Preview interface {
	WantsOriginal() bool
	Send(wire.Picture)
}

// Baseline, Main and High, which are all 8-bit 4:2:0.
var browserProfiles = []uint8{66, 77, 100}

// original gathers packets into frames that a browser can play as they are.
type original struct {
	preview  Preview
	sps, pps []byte
	// frames is nil while nobody watches.
	frames *rtph264.Decoder
	// flowing is set from a key frame on.
	flowing bool
	// unplayable is set for good, as B-frames come and go with the scene.
	unplayable bool
}

func newOriginal(video format.Format, preview Preview) *original {
	if f, ok := video.(*format.H264); ok {
		return &original{preview: preview, sps: f.SPS, pps: f.PPS}
	}
	return &original{unplayable: true}
}

func (o *original) add(packet *rtp.Packet) {
	if o.unplayable {
		return
	}
	if !o.preview.WantsOriginal() {
		o.frames, o.flowing = nil, false
		return
	}
	if o.frames == nil {
		o.frames = &rtph264.Decoder{PacketizationMode: 1}
		_ = o.frames.Init() // fails only for another mode
	}
	// After a damaged frame, a browser asks for a key frame by itself.
	if units, err := o.frames.Decode(packet); err == nil {
		o.pass(units)
	}
}

func (o *original) pass(units [][]byte) {
	picture := wire.Picture{Coding: wire.Original, Time: wire.Now()}
	var described, sliced bool
	for _, unit := range units {
		if len(unit) == 0 {
			return
		}
		switch kind := h264.NALUType(unit[0] & 0x1f); kind {
		case h264.NALUTypeSPS:
			o.sps = unit
		case h264.NALUTypePPS:
			o.pps, described = unit, true
		case h264.NALUTypeIDR, h264.NALUTypeNonIDR:
			first, bidirectional := readSlice(unit)
			picture.Key = picture.Key || kind == h264.NALUTypeIDR && first
			o.unplayable = o.unplayable || bidirectional
			sliced = true
		}
	}
	// Watching may have begun between a key frame and its parameters.
	picture.Key = picture.Key && o.sps != nil && o.pps != nil
	if o.unplayable = o.unplayable || picture.Key && !playable(o.sps); o.unplayable {
		o.preview.Send(wire.Picture{Coding: wire.Original})
		return
	}
	if o.flowing = o.flowing || picture.Key; !o.flowing || !sliced {
		return
	}
	// Some cameras send their parameters apart, or only in the description.
	if picture.Key && (!described || !slices.ContainsFunc(units, isSPS)) {
		picture.Parts = [][]byte{o.sps, o.pps}
	}
	picture.Parts = append(picture.Parts, units...)
	o.preview.Send(picture)
}

func isSPS(unit []byte) bool { return h264.NALUType(unit[0]&0x1f) == h264.NALUTypeSPS }

// readSlice says whether a slice is the first of its frame, and whether it is a B-slice.
func readSlice(unit []byte) (first, bidirectional bool) {
	position := 8
	macroblock, err := bits.ReadGolombUnsigned(unit, &position)
	if err != nil {
		return false, false
	}
	kind, err := bits.ReadGolombUnsigned(unit, &position)
	return macroblock == 0, err == nil && kind%5 == 1
}

// playable refuses the profiles, interlacing and reordering that WebRTC in browsers lacks.
func playable(unit []byte) bool {
	var sps h264.SPS
	if sps.Unmarshal(unit) != nil {
		return false
	}
	reordered := sps.VUI != nil && sps.VUI.BitstreamRestriction != nil && sps.VUI.BitstreamRestriction.MaxNumReorderFrames > 0
	return slices.Contains(browserProfiles, sps.ProfileIdc) && sps.FrameMbsOnlyFlag && !reordered
}
