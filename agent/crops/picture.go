package crops

import (
	"lintel/face"
	"lintel/inference/raster"
)

const (
	side = 128
	// surround takes in the hair and chin, by which people know each other.
	surround = 1.3
)

// Cut returns a small square picture of the face in a box.
func Cut(picture face.Image, box face.Box) face.Image {
	crop, span := face.NewImage(side, side), surround*max(box.W, box.H)
	raster.WarpSmooth(crop, picture, raster.Stretch(face.BoxAround(box.Centre(), span, span), side, side))
	return crop
}
