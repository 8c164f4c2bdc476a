// Package raster resamples pictures straight into a network's input.
package raster

import (
	"math"

	"lintel/face"
)

// Affine maps a pixel of the output to its place in the source:
// x' = XX·x + XY·y + X0, and likewise y'.
type Affine struct{ XX, XY, X0, YX, YY, Y0 float32 }

// Stretch maps an output of the given size onto a box of the source.
func Stretch(box face.Box, width, height int) Affine {
	sx, sy := box.W/float32(width), box.H/float32(height)
	return Affine{XX: sx, X0: box.X + (sx-1)/2, YY: sy, Y0: box.Y + (sy-1)/2}
}

// Similarity is the turn, scale and shift that best carries the points from
// onto the points to, by least squares.
func Similarity(from, to []face.Point) Affine {
	f, t := centroid(from), centroid(to)
	var dot, cross, spread float32
	for i := range from {
		fx, fy, tx, ty := from[i].X-f.X, from[i].Y-f.Y, to[i].X-t.X, to[i].Y-t.Y
		dot += fx*tx + fy*ty
		cross += fx*ty - fy*tx
		spread += fx*fx + fy*fy
	}
	a, b := dot/spread, cross/spread
	return Affine{XX: a, XY: -b, X0: t.X - a*f.X + b*f.Y, YX: b, YY: a, Y0: t.Y - b*f.X - a*f.Y}
}

// Apply maps one point.
func (m Affine) Apply(p face.Point) face.Point {
	return face.Point{X: m.XX*p.X + m.XY*p.Y + m.X0, Y: m.YX*p.X + m.YY*p.Y + m.Y0}
}

// Invert returns the map that undoes m.
func (m Affine) Invert() Affine {
	d := m.XX*m.YY - m.XY*m.YX
	inv := Affine{XX: m.YY / d, XY: -m.XY / d, YX: -m.YX / d, YY: m.XX / d}
	shift := inv.Apply(face.Point{X: m.X0, Y: m.Y0})
	inv.X0, inv.Y0 = -shift.X, -shift.Y
	return inv
}

// After returns the map that applies first, then m.
func (m Affine) After(first Affine) Affine {
	shift := m.Apply(face.Point{X: first.X0, Y: first.Y0})
	return Affine{
		XX: m.XX*first.XX + m.XY*first.YX, XY: m.XX*first.XY + m.XY*first.YY, X0: shift.X,
		YX: m.YX*first.XX + m.YY*first.YX, YY: m.YX*first.XY + m.YY*first.YY, Y0: shift.Y,
	}
}

// Scale is the number of source pixels that one output pixel spans.
func (m Affine) Scale() float32 {
	return float32(math.Sqrt(math.Abs(float64(m.XX*m.YY - m.XY*m.YX))))
}

func centroid(points []face.Point) face.Point {
	var sum face.Point
	for _, p := range points {
		sum.X += p.X
		sum.Y += p.Y
	}
	n := float32(len(points))
	return face.Point{X: sum.X / n, Y: sum.Y / n}
}
