//go:build cgo && customenv

package main

import (
	"cmp"
	"context"
	"fmt"

	"gocv.io/x/gocv"

	"lintel/capture/netcam"
	"lintel/capture/wire"
)

// readRTSP speaks RTSP in Go and has GStreamer decode the packets. So GStreamer
// never sees a password, and no jitter buffer delays the frames.
func readRTSP(ctx context.Context, job wire.Job, out *output) error {
	session, err := netcam.DialRTSP(job)
	if err != nil {
		return err
	}
	defer session.Close()
	out.skipped = session.Skipped

	packets, relay, err := netcam.ShortPipe()
	if err != nil {
		return err
	}
	defer packets.Close()
	through := func(decoder string) string {
		return fmt.Sprintf("fdsrc fd=%d blocksize=65536 ! %s%s%s sync=false", packets.Fd(), decoder, toBGR, toSink)
	}
	// Before the stream starts, or its packets would grow old meanwhile.
	pipeline := through(session.Hardware)
	if out.hardware = session.Hardware != "" && checkPipeline(pipeline) == nil; !out.hardware {
		pipeline = through(session.Software)
		if err := checkPipeline(pipeline); err != nil {
			return err
		}
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() { // ends with the process
		defer relay.Close()
		fail(session.Relay(relay, out.preview))
	}()

	return playPipeline(pipeline, out, func() error {
		return cmp.Or[error](context.Cause(ctx), &wire.Fault{Cause: "the camera's video cannot be decoded; set it to H.264", Codec: true})
	})
}

func readMJPEG(ctx context.Context, job wire.Job, out *output) error {
	stream, err := netcam.DialMJPEG(ctx, job)
	if err != nil {
		return err
	}
	defer stream.Close()
	return out.stream(func(frame *gocv.Mat) bool {
		for {
			var jpeg []byte
			if jpeg, err = stream.Next(); err != nil {
				return false
			}
			if decodeJPEG(jpeg, frame) {
				return true
			}
		}
	}, func() error { return err })
}

func decodeJPEG(jpeg []byte, frame *gocv.Mat) bool {
	decoded, err := gocv.IMDecode(jpeg, gocv.IMReadColor)
	if err != nil {
		return false
	}
	defer decoded.Close()
	if decoded.Empty() {
		return false
	}
	decoded.CopyTo(frame)
	return true
}
