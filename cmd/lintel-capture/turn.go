//go:build cgo && customenv

package main

import (
	"gocv.io/x/gocv"

	"lintel/capture/wire"
)

// reader puts the next frame in a matrix, if there is one.
type reader func(*gocv.Mat) bool

var rotations = map[int]gocv.RotateFlag{90: gocv.Rotate90Clockwise, 180: gocv.Rotate180Clockwise, 270: gocv.Rotate90CounterClockwise}

// turned gives read's frames turned, by way of stored.
func turned(read reader, turn wire.Turn, stored *gocv.Mat) reader {
	if turn == (wire.Turn{}) {
		return read
	}
	rotation, rotated := rotations[turn.Rotate]
	return func(frame *gocv.Mat) bool {
		if !read(stored) || stored.Empty() {
			return false
		}
		upright := stored
		if rotated {
			gocv.Rotate(*stored, frame, rotation)
			upright = frame
		}
		if turn.Mirror {
			gocv.Flip(*upright, frame, 1)
		}
		return true
	}
}
