package photo

import (
	"bytes"
	"image"
	"image/jpeg"

	"lintel/face"
)

// JPEG encodes a picture.
func JPEG(picture face.Image) []byte {
	rgba := image.NewRGBA(image.Rect(0, 0, picture.Width, picture.Height))
	for i := range picture.Width * picture.Height {
		from, to := picture.Pix[3*i:3*i+3], rgba.Pix[4*i:4*i+4]
		to[0], to[1], to[2], to[3] = from[2], from[1], from[0], 0xff
	}
	var encoded bytes.Buffer
	_ = jpeg.Encode(&encoded, rgba, &jpeg.Options{Quality: 85}) // only a side of 65,536 pixels fails
	return encoded.Bytes()
}
