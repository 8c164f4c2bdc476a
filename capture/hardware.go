package capture

import (
	"io/fs"

	"lintel/capture/wire"
	"lintel/firmware/board"
)

const (
	// A Jetson's engines keep frames in memory of their own, and its converter cannot make BGR.
	fromNVMM = " ! nvvidconv ! video/x-raw,format=BGRx"
	// Without disable-dpb, several frames are held back.
	jetsonDecoder = " ! nvv4l2decoder disable-dpb=true enable-max-performance=true" + fromNVMM
	jetsonEncoder = "nvvidconv ! video/x-raw(memory:NVMM),format=NV12 ! nvv4l2h264enc bitrate=2500000 insert-sps-pps=true poc-type=2 maxperf-enable=true"

	piDecoder = "h264parse ! v4l2h264dec"
	// Unless it is given a level, GStreamer asks for the lowest, which the driver refuses.
	piEncoder = `v4l2h264enc extra-controls="controls,repeat_sequence_header=1,video_bitrate=2500000" ! video/x-h264,profile=constrained-baseline,level=(string)4`
)

// hardwareOf names the codecs that the board should have. The child finds out whether they work.
func hardwareOf(root fs.FS) (h wire.Hardware) {
	if board.IsJetson(root) {
		h.H264, h.H265 = "h264parse"+jetsonDecoder, "h265parse"+jetsonDecoder
		if !board.IsOrinNano(root) {
			h.Encoder = jetsonEncoder
		}
	}
	if board.HasVideoDevice(root, "bcm2835-codec-decode") {
		h.H264 = piDecoder
	}
	if board.HasVideoDevice(root, "bcm2835-codec-encode") {
		h.Encoder = piEncoder
	}
	return h
}
