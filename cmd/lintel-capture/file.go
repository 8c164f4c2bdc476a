//go:build cgo && customenv

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"gocv.io/x/gocv"

	"lintel/capture/wire"
)

const (
	// Playlists are left out, so that a file cannot name other files or addresses.
	ffmpegOptions = "protocol_whitelist;file|format_whitelist;mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,dhav,h264,hevc,m4v,mjpeg,jpeg_pipe,gif,ivf,yuv4mpegpipe"

	// Properties that gocv has no names for.
	orientationMeta gocv.VideoCaptureProperties = 48
	orientationAuto gocv.VideoCaptureProperties = 49
)

var errNotVideo = &wire.Fault{Cause: "the file is not a video, or is damaged; use MP4, MOV, MKV, WebM, AVI or TS"}

func readClip(path string, out *output) error {
	_, err := playFile(path, out, func(place time.Duration) time.Duration { return place })
	return err
}

func loopClip(path string, out *output) error {
	var start time.Duration
	for {
		length, err := playFile(path, out, func(place time.Duration) time.Duration {
			if place == 0 {
				start = max(start, wire.Now())
			}
			time.Sleep(start + place - wire.Now())
			return wire.Now()
		})
		if err != nil {
			return err
		}
		start += length
	}
}

// playFile sends each frame with the time that stamp makes of its place in the
// file, and returns the file's length.
func playFile(path string, out *output, stamp func(place time.Duration) time.Duration) (time.Duration, error) {
	video, err := openFile(path)
	if err != nil {
		return 0, err
	}
	defer video.Close()
	total := max(0, int(video.Get(gocv.VideoCaptureFrameCount)))
	interval := time.Second / 25
	if rate := video.Get(gocv.VideoCaptureFPS); rate > 0 && rate <= 1000 {
		interval = time.Duration(float64(time.Second) / rate)
	}
	stored := gocv.NewMat()
	defer stored.Close()
	read := uprightReader(video, &stored)

	var place, previous time.Duration
	for count := 0; ; count++ {
		switch err := out.fill(read); {
		case errors.Is(err, io.EOF) && count == 0:
			return 0, errNotVideo
		case errors.Is(err, io.EOF):
			return place + interval, nil
		case err != nil:
			return 0, err
		}
		// Bare streams have no timestamps, OpenCV 4.6 loses those of a file's
		// last frames, and joined files start theirs again.
		own := time.Duration(video.Get(gocv.VideoCapturePosMsec) * float64(time.Millisecond))
		step := interval
		switch {
		case count == 0:
			step = 0
		case own == 0:
			own = previous + interval
		case own > previous && previous >= 0:
			step = own - previous
		}
		place, previous = place+step, own
		if err := out.send(wire.Report{Time: stamp(place), Total: total}); err != nil {
			return 0, err
		}
	}
}

func openFile(path string) (*gocv.VideoCapture, error) {
	// FFmpeg would read a protocol, a pattern or a format into the file's own name.
	file, err := os.Open(path)
	if err != nil {
		return nil, &wire.Fault{Cause: "cannot open the file: " + errors.Unwrap(err).Error()}
	}
	defer file.Close()
	if err := os.Setenv("OPENCV_FFMPEG_CAPTURE_OPTIONS", ffmpegOptions); err != nil {
		return nil, err
	}
	video, err := gocv.VideoCaptureFileWithAPI(fmt.Sprintf("/proc/self/fd/%d", file.Fd()), gocv.VideoCaptureFFmpeg)
	if err != nil {
		return nil, errNotVideo
	}
	return video, wire.CheckSize(int(video.Get(gocv.VideoCaptureFrameWidth)), int(video.Get(gocv.VideoCaptureFrameHeight)))
}

// uprightReader turns frames as a phone's metadata says, by way of stored.
// OpenCV's own turning goes the wrong way in 4.6.
func uprightReader(video *gocv.VideoCapture, stored *gocv.Mat) func(*gocv.Mat) bool {
	video.Set(orientationAuto, 0)
	clockwise := int(video.Get(orientationMeta))
	if strings.HasPrefix(gocv.OpenCVVersion(), "4.6.") {
		clockwise = -clockwise
	}
	turns := map[int]gocv.RotateFlag{90: gocv.Rotate90Clockwise, 180: gocv.Rotate180Clockwise, 270: gocv.Rotate90CounterClockwise}
	turn, turned := turns[(clockwise+360)%360]
	if !turned {
		return video.Read
	}
	return func(upright *gocv.Mat) bool {
		if !video.Read(stored) {
			return false
		}
		gocv.Rotate(*stored, upright, turn)
		return true
	}
}
