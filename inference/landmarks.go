package inference

import (
	"lintel/face"
	"lintel/inference/models"
	"lintel/inference/raster"
)

const (
	landmarkSide = 112
	// landmarkMargin is the crop's side over the box's longer side.
	landmarkMargin = 1.1
)

// Landmarks finds the 98 points of the face in box. The network has no
// confidence: it draws a face on anything.
func (e *Engine) Landmarks(picture face.Image, box face.Box) (face.Landmarks, error) {
	side := landmarkMargin * max(box.W, box.H)
	crop := raster.Stretch(face.BoxAround(box.Centre(), side, side), landmarkSide, landmarkSide)
	var points face.Landmarks
	n, err := e.run(shape{models.PFLD, landmarkSide, landmarkSide}, func(input face.Image) {
		raster.WarpSmooth(input, picture, crop)
	})
	if err != nil {
		return points, err
	}
	out := n.Output(0)
	for i := range points {
		points[i] = crop.Apply(face.Point{X: out[2*i] * landmarkSide, Y: out[2*i+1] * landmarkSide})
	}
	return points, nil
}
