package face

// Zone is the part of a picture in which faces count. Its edges are shares of
// the picture's width and height; the zero Zone is the whole picture.
type Zone struct {
	Left   float32 `json:"left" yaml:"left"`
	Top    float32 `json:"top" yaml:"top"`
	Right  float32 `json:"right" yaml:"right"`
	Bottom float32 `json:"bottom" yaml:"bottom"`
}

// Valid reports whether the zone has an area, inside the picture.
func (z Zone) Valid() bool {
	return z == Zone{} || 0 <= z.Left && z.Left < z.Right && z.Right <= 1 && 0 <= z.Top && z.Top < z.Bottom && z.Bottom <= 1
}

// Holds reports whether the centre of a box in the picture is in the zone.
func (z Zone) Holds(box Box, picture Image) bool {
	x, y := box.Centre().X/float32(picture.Width), box.Centre().Y/float32(picture.Height)
	return z == Zone{} || z.Left <= x && x <= z.Right && z.Top <= y && y <= z.Bottom
}
