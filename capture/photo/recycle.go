package photo

import (
	"sync"

	"lintel/face"
)

var recycled sync.Pool

// Recycle hands back a decoded picture's pixels for the next, which spares a
// long row of photos much garbage. Nothing may use them afterwards.
func Recycle(picture face.Image) { recycled.Put(&picture.Pix) }

// newImage may hold another picture's pixels, so each must be written.
func newImage(width, height int) face.Image {
	if pix, _ := recycled.Get().(*[]byte); pix != nil && cap(*pix) >= 3*width*height {
		return face.Image{Width: width, Height: height, Pix: (*pix)[:3*width*height]}
	}
	return face.NewImage(width, height)
}
