package inference

import (
	"lintel/face"
	"lintel/inference/models"
	"lintel/inference/raster"
)

const alignedSide = 112

// alignedPoints are where the embedder expects the pupils, the nose's tip and
// the mouth's corners.
var alignedPoints = [5]face.Point{
	{X: 38.2946, Y: 51.6963}, {X: 73.5318, Y: 51.5014}, {X: 56.0252, Y: 71.7366},
	{X: 41.5493, Y: 92.3655}, {X: 70.7299, Y: 92.2041},
}

// alignment maps the aligned crop onto the face with these landmarks.
func alignment(points *face.Landmarks) raster.Affine {
	five := points.Five()
	return raster.Similarity(five[:], alignedPoints[:]).Invert()
}

// usualLength is that of the embedder's output for a good portrait.
const usualLength = 8

// Embed completes a view with its embedding, unless it has one.
func (e *Engine) Embed(v *View) error {
	if v.Embedding != nil {
		return nil
	}
	n, err := e.run(shape{models.MBF, alignedSide, alignedSide}, func(input face.Image) {
		copy(input.Pix, v.Crop.Pix)
	})
	if err != nil {
		return err
	}
	v.Model, v.Embedding = models.Weights(models.MBF), face.Unit(n.Output(0))
	v.Clarity = v.Embedding.Cosine(n.Output(0)) / usualLength
	v.Traits = face.Traits{Width: v.Box.W, Quality: v.quality()}
	return nil
}
