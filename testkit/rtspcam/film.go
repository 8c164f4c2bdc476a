package rtspcam

import (
	"bytes"
	"os"
	"testing"
	"time"

	"github.com/bluenviron/gortsplib/v5/pkg/format"
	"github.com/bluenviron/gortsplib/v5/pkg/format/rtph264"
	"github.com/bluenviron/gortsplib/v5/pkg/format/rtph265"
	"github.com/bluenviron/gortsplib/v5/pkg/format/rtpmjpeg"
	"github.com/bluenviron/mediacommon/v2/pkg/formats/mpegts"
	"github.com/pion/rtp"
	"github.com/stretchr/testify/require"

	"lintel/testkit"
)

// Codec is what a camera compresses its video with.
type Codec int

// The codecs.
const (
	H264 Codec = iota
	H265
	MJPEG
)

const (
	payloadType = 96
	payloadSize = 1400
	clockRate   = 90000
	// The pace of MJPEG, which has no timestamps, and of a clip's first frame.
	usualInterval = time.Second / 30
)

// shot is a frame's packets, and how long after the frame before they are due.
type shot struct {
	packets []*rtp.Packet
	delay   time.Duration
}

func (c Codec) format() format.Format {
	return [...]format.Format{
		H264:  &format.H264{PayloadTyp: payloadType, PacketizationMode: 1},
		H265:  &format.H265{PayloadTyp: payloadType},
		MJPEG: &format.MJPEG{},
	}[c]
}

// film encodes a clip as a camera would: by default with no B-frames, and frequent key frames.
func (c Codec) film(tb testing.TB, further, clip string) []shot {
	tb.Helper()
	options := [...]string{
		H264:  "-vsync passthrough -c:v libx264 -preset ultrafast -tune zerolatency -threads 1 -crf 16 -g 15 -pix_fmt yuv420p -f mpegts",
		H265:  "-vsync passthrough -c:v libx265 -preset ultrafast -tune zerolatency -crf 16 -g 15 -x265-params log-level=error:open-gop=0 -pix_fmt yuv420p -f mpegts",
		MJPEG: "-r 30 -c:v mjpeg -q:v 3 -huffman default -force_duplicated_matrix 1 -pix_fmt yuvj420p -f mjpeg",
	}[c]
	data, err := os.ReadFile(testkit.FFmpeg(tb, "film", "-an "+options+" "+further, clip))
	require.NoError(tb, err)
	if c == MJPEG {
		return jpegShots(tb, data)
	}
	return c.transportShots(tb, data)
}

func jpegShots(tb testing.TB, data []byte) (shots []shot) {
	encoder := rtpmjpeg.Encoder{PayloadMaxSize: payloadSize}
	require.NoError(tb, encoder.Init())
	for picture := range bytes.SplitAfterSeq(data, []byte("\xff\xd9")) {
		if len(picture) > 0 {
			packets, err := encoder.Encode(picture)
			require.NoError(tb, err)
			shots = append(shots, shot{packets, usualInterval})
		}
	}
	return shots
}

func (c Codec) transportShots(tb testing.TB, data []byte) (shots []shot) {
	reader := mpegts.Reader{R: bytes.NewReader(data)}
	require.NoError(tb, reader.Initialize())
	var encoder interface {
		Init() error
		Encode(units [][]byte) ([]*rtp.Packet, error)
	}
	var previous int64
	add := func(_, dts int64, units [][]byte) error {
		delay := usualInterval
		if len(shots) > 0 {
			delay = time.Duration(dts-previous) * time.Second / clockRate
		}
		packets, err := encoder.Encode(units)
		shots, previous = append(shots, shot{packets, delay}), dts
		return err
	}
	if c == H264 {
		encoder = &rtph264.Encoder{PayloadType: payloadType, PacketizationMode: 1, PayloadMaxSize: payloadSize}
		reader.OnDataH264(reader.Tracks()[0], add)
	} else {
		encoder = &rtph265.Encoder{PayloadType: payloadType, PayloadMaxSize: payloadSize}
		reader.OnDataH265(reader.Tracks()[0], add)
	}
	require.NoError(tb, encoder.Init())
	for reader.Read() == nil { //nolint:revive // add collects the frames
	}
	require.NotEmpty(tb, shots)
	return shots
}
