package inference

import (
	"math"

	"lintel/face"
	"lintel/inference/models"
	"lintel/inference/raster"
)

const (
	landmarkSide = 112
	// pointsMargin is a crop's side, over the longer side of the landmarks that place it.
	pointsMargin = 1.2
	// Landmarks leave out the forehead, so on average they place a crop of this side,
	// this far below the centre of a detector's box. Both are shares of its longer side.
	boxMargin, boxDrop = 0.96, 0.14
	// Landmarks that land this share of the face's width from their guess were found in a poor crop.
	maxDrift = 0.15
)

// Landmarks finds the 98 points of the face in box. The network has no
// confidence: it draws a face on anything.
func (e *Engine) Landmarks(picture face.Image, box face.Box) (face.Landmarks, error) {
	box.Y += boxDrop * max(box.W, box.H)
	crop := square(box, boxMargin)
	points, err := e.landmarksIn(picture, crop)
	if better := cropAround(points); err == nil && drift(crop, better) > maxDrift {
		return e.landmarksIn(picture, better)
	}
	return points, err
}

// drift is the most by which the middle of a side moves from one crop to another, as a share of the side.
func drift(from, to raster.Affine) float32 {
	middle := face.Point{X: landmarkSide / 2, Y: landmarkSide / 2}
	shift := from.Apply(middle).Distance(to.Apply(middle)) / landmarkSide
	turnAndGrowth := face.Point{X: from.XX, Y: from.YX}.Distance(face.Point{X: to.XX, Y: to.YX}) / 2
	return (shift + turnAndGrowth) / from.Scale()
}

// carry finds the landmarks in box from those of an earlier view of the face,
// which place a better crop than the box does.
func (e *Engine) carry(picture face.Image, box face.Box, earlier *View) (face.Landmarks, error) {
	was, now, growth := earlier.Box.Centre(), box.Centre(), float32(math.Sqrt(float64(box.Area()/earlier.Box.Area())))
	guess := mapped(earlier.Landmarks, raster.Affine{XX: growth, YY: growth, X0: now.X - growth*was.X, Y0: now.Y - growth*was.Y})
	points, err := e.landmarksIn(picture, cropAround(guess))
	if err != nil {
		return points, err
	}
	found, expected := points.Bounds(), guess.Bounds()
	if max(found.Centre().Distance(expected.Centre()), abs(found.W-expected.W)) > maxDrift*box.W || found.IoU(box) < 0.5 {
		return e.Landmarks(picture, box)
	}
	return points, nil
}

// cropAround is the crop that suits the guess, with its eyes level.
func cropAround(guess face.Landmarks) raster.Affine {
	left, right := guess[face.LeftPupil], guess[face.RightPupil]
	apart := max(1e-3, left.Distance(right))
	cos, sin := (right.X-left.X)/apart, (right.Y-left.Y)/apart
	tilt := raster.Affine{XX: cos, XY: -sin, YX: sin, YY: cos}
	level := mapped(guess, raster.Affine{XX: cos, XY: sin, YX: -sin, YY: cos})
	return tilt.After(square(level.Bounds(), pointsMargin))
}

func (e *Engine) landmarksIn(picture face.Image, crop raster.Affine) (points face.Landmarks, err error) {
	n, err := e.run(shape{models.PFLD, landmarkSide, landmarkSide}, func(input face.Image) {
		raster.WarpSmooth(input, picture, crop)
	})
	if err != nil {
		return points, err
	}
	out := n.Output(0)
	for i := range points {
		points[i] = face.Point{X: out[2*i] * landmarkSide, Y: out[2*i+1] * landmarkSide}
	}
	return mapped(points, crop), nil
}

func square(box face.Box, margin float32) raster.Affine {
	side := margin * max(box.W, box.H)
	return raster.Stretch(face.BoxAround(box.Centre(), side, side), landmarkSide, landmarkSide)
}

func mapped(points face.Landmarks, m raster.Affine) face.Landmarks {
	for i, p := range points {
		points[i] = m.Apply(p)
	}
	return points
}
