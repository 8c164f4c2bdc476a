package photo

import "lintel/face"

const upright = 1

// orient undoes an EXIF orientation.
func orient(m face.Image, orientation int) face.Image {
	if orientation <= upright || orientation > 8 {
		return m
	}
	// Where the upright picture's first pixel is stored, and the steps from it.
	start, across, down := 0, 3, 3*m.Width
	if orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8 {
		start, across = 3*(m.Width-1), -across
	}
	if orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7 {
		start, down = start+down*(m.Height-1), -down
	}
	out := face.NewImage(m.Width, m.Height)
	if orientation >= 5 {
		out.Width, out.Height, across, down = m.Height, m.Width, down, across
	}
	to := out.Pix
	for y := range out.Height {
		for x := range out.Width {
			*(*[3]byte)(to) = [3]byte(m.Pix[start+y*down+x*across:])
			to = to[3:]
		}
	}
	return out
}
