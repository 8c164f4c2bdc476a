package inference

import (
	"lintel/face"
	"lintel/inference/raster"
)

const (
	// posedWidth is a face that fills an aligned crop of twice the usual size.
	posedWidth = 160
	// An enlarged picture has edges at that size that are less than this share of
	// its edges at the usual one.
	posedDetail = 0.52
)

// posed reports whether the face is large and finely detailed, as a door camera's
// seldom is, even after enlarging.
func (v *View) posed() bool {
	if v.Box.W < posedWidth {
		return false
	}
	edges := func(zoom int) float32 {
		inner := face.NewImage(2*zoom*innerWidth, 2*zoom*innerHeight)
		window := raster.Stretch(face.Box{X: innerLeft, Y: innerTop, W: 2 * innerWidth, H: 2 * innerHeight}, inner.Width, inner.Height)
		raster.WarpSmooth(inner, v.picture, alignment(&v.Landmarks).After(window))
		return laplacian(inner.Width, inner.Height, func(x, y int) float64 { return luma(inner.Pix[3*(y*inner.Width+x):]) })
	}
	return edges(2) > posedDetail*edges(1)
}
