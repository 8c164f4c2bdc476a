package capture

import (
	"lintel/capture/wire"
	"lintel/face"
)

// Turn sets a picture upright before anything sees it.
type Turn = wire.Turn

// TurnInstead makes of a picture that was turned one way the picture that the other turn would have given.
func TurnInstead(picture face.Image, done, wanted Turn) face.Image {
	if done == wanted {
		return picture
	}
	width, height := sides(done, picture.Width, picture.Height)
	turned := face.Image{Pix: make([]byte, len(picture.Pix))}
	turned.Width, turned.Height = sides(wanted, width, height)
	for y := range height {
		for x := range width {
			copy(turned.Pix[offset(wanted, x, y, width, height):][:3], picture.Pix[offset(done, x, y, width, height):])
		}
	}
	return turned
}

func sides(t Turn, width, height int) (int, int) {
	if t.Rotate%180 != 0 {
		return height, width
	}
	return width, height
}

// offset is where a turn puts a pixel of a picture.
func offset(t Turn, x, y, width, height int) int {
	for range t.Rotate / 90 {
		x, y, width, height = height-1-y, x, height, width
	}
	if t.Mirror {
		x = width - 1 - x
	}
	return 3 * (y*width + x)
}
