package inference

import (
	"lintel/face"
	"lintel/inference/models"
	"lintel/inference/raster"
)

const alignedSide = models.AlignedSide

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

// EmbedCrop returns the sample, without traits, and the clarity of an aligned crop.
func (e *Engine) EmbedCrop(crop face.Image) (sample face.Sample, clarity float32, err error) {
	embedder := e.library.Embedder()
	n, err := e.run(shape{embedder.ID, embedder.Side, embedder.Side}, func(input face.Image) { models.Feed(input, crop) })
	if err != nil {
		return face.Sample{}, 0, err
	}
	sample = face.Sample{Model: embedder.Weights, Scale: embedder.Scale, Embedding: face.Unit(n.Output(0))}
	return sample, embedder.Lengths.Clarity(sample.Embedding.Cosine(n.Output(0))), nil
}

// Embed completes a view with its embedding, unless it has one.
func (e *Engine) Embed(v *View) error {
	if v.Embedding != nil {
		return nil
	}
	sample, clarity, err := e.EmbedCrop(v.Crop)
	if err != nil {
		return err
	}
	v.Model, v.Scale, v.Embedding, v.Clarity = sample.Model, sample.Scale, sample.Embedding, clarity
	return e.describe(v)
}
