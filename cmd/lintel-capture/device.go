//go:build cgo && customenv

package main

import (
	"errors"
	"io/fs"
	"os"

	"gocv.io/x/gocv"

	"lintel/capture/wire"
)

func readDevice(path string, out *output) error {
	// OpenCV does not say why a device will not open.
	device, err := os.OpenFile(path, os.O_RDWR, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &wire.Fault{Step: wire.Address, Cause: "there is no such device; plug the camera in, and see `lintel cameras`"}
	case errors.Is(err, fs.ErrPermission):
		return &wire.Fault{Step: wire.Connect, Cause: "the device may not be opened; add Lintel's user to the group video"}
	case err != nil:
		return &wire.Fault{Step: wire.Connect, Cause: "the device will not open", Detail: err.Error()}
	}
	defer device.Close()

	video, err := gocv.VideoCaptureFileWithAPI(path, gocv.VideoCaptureV4L2)
	if err != nil {
		return &wire.Fault{Step: wire.Stream, Cause: "the device is no camera, or another program is using it; a USB camera's picture is on the lower of its two numbers"}
	}
	return out.stream(video.Read, func() error {
		return &wire.Fault{Step: wire.Stream, Cause: "the device gives no frames; check the cable, or try another USB socket"}
	})
}
