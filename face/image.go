// Package face holds the values that every stage shares: pictures, boxes,
// landmarks and embeddings.
package face

import "time"

// Image is a picture as rows of blue, green and red bytes, with no padding.
type Image struct {
	Width, Height int
	Pix           []byte
}

// NewImage returns a black picture.
func NewImage(width, height int) Image {
	return Image{Width: width, Height: height, Pix: make([]byte, 3*width*height)}
}

// Bounds is the box of the whole picture.
func (m Image) Bounds() Box {
	return Box{W: float32(m.Width), H: float32(m.Height)}
}

// Frame is one picture from a camera or a clip.
type Frame struct {
	Image
	// Index counts the source's frames from zero, dropped ones included.
	Index int64
	// Time is when a camera's frame was decoded, with a monotonic reading,
	// or a clip's start plus the frame's place in it.
	Time time.Time
}
