//go:build cgo && customenv

package main

import (
	"strings"

	"gocv.io/x/gocv"

	"lintel/capture/wire"
)

const (
	toBGR = " ! videoconvert ! video/x-raw,format=BGR"
	// The sink keeps the newest frame alone.
	toSink = " ! appsink max-buffers=1 drop=true"
)

func readPipeline(pipeline string, out *output) error {
	if !strings.Contains(pipeline, "appsink") {
		// The sink follows the clock, which gives files and test sources their pace.
		pipeline += toBGR + toSink + " processing-deadline=0"
	}
	if err := checkPipeline(pipeline); err != nil {
		return err
	}
	return playPipeline(pipeline, out, func() error {
		return &wire.Fault{Cause: "the pipeline gives no more frames; try it with gst-launch-1.0"}
	})
}

// playPipeline returns ended when the pipeline does not start, or stops.
func playPipeline(pipeline string, out *output, ended func() error) error {
	video, err := gocv.VideoCaptureFileWithAPI(pipeline, gocv.VideoCaptureGstreamer)
	if err != nil {
		return ended()
	}
	return out.stream(video.Read, ended)
}
