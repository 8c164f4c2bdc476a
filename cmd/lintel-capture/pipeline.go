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
	return checkAndPlay(pipeline, out, "the pipeline gives no more frames; try it with gst-launch-1.0")
}

func readSensor(pipeline string, out *output) error {
	return checkAndPlay(pipeline+toBGR+toSink+" sync=false", out,
		"the CSI camera gives no frames; stop any other program that uses it, and check the ribbon cable with the board switched off")
}

func checkAndPlay(pipeline string, out *output, ended string) error {
	if err := checkPipeline(pipeline); err != nil {
		return err
	}
	return playPipeline(pipeline, out, func() error { return &wire.Fault{Cause: ended} })
}

// playPipeline returns ended when the pipeline does not start, or stops.
func playPipeline(pipeline string, out *output, ended func() error) error {
	video, err := gocv.VideoCaptureFileWithAPI(pipeline, gocv.VideoCaptureGstreamer)
	if err != nil {
		return ended()
	}
	return out.stream(video.Read, ended)
}
