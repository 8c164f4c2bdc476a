//go:build cgo && customenv

package main

import (
	"errors"
	"io"
	"time"

	"gocv.io/x/gocv"

	"lintel/capture/wire"
)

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
	video, err := openVideo(path)
	if err != nil {
		return 0, err
	}
	defer video.close()
	stored := gocv.NewMat()
	defer stored.Close()
	read, total, interval := turned(video.read, video.upright(), &stored), video.frames(), video.interval()

	var place, previous time.Duration
	for count := 0; ; count++ {
		switch err := out.fill(read); {
		case video.fault != nil:
			return 0, video.fault
		case errors.Is(err, io.EOF) && count == 0:
			return 0, errNotVideo
		case errors.Is(err, io.EOF):
			return place + interval, nil
		case err != nil:
			return 0, err
		}
		// Bare streams have no timestamps, and joined files start theirs again.
		own, stamped := video.timestamp()
		if !stamped {
			own = previous + interval
		}
		if count > 0 && own > previous {
			place += own - previous
		} else if count > 0 {
			place += interval
		}
		previous = own
		if err := out.send(wire.Report{Time: stamp(place), Total: total}); err != nil {
			return 0, err
		}
	}
}
