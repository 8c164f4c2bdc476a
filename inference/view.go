package inference

import (
	"lintel/face"
	"lintel/inference/raster"
)

// View is one face in one picture, aligned and measured.
type View struct {
	face.Detection
	Landmarks face.Landmarks
	Pose      face.Pose
	Light     Light
	// CutOff is whether the eyes, nose or mouth reach past the picture's edge.
	CutOff bool
	// Crop is the aligned face, as the embedder takes it.
	Crop face.Image

	// Sample and Clarity are set by Embed. The embedder answers more faintly to
	// what it cannot make out, so Clarity, the length of its output, is near 1
	// for a good portrait and near a half for a smear or a thing that is no face.
	face.Sample
	Clarity float32
}

// Inspect finds the landmarks of a detected face, aligns it and measures it.
func (e *Engine) Inspect(picture face.Image, d face.Detection) (*View, error) {
	points, err := e.Landmarks(picture, d.Box)
	if err != nil {
		return nil, err
	}
	v := &View{Detection: d, Landmarks: points, Pose: headPose(&points), Crop: face.NewImage(alignedSide, alignedSide)}
	raster.WarpSmooth(v.Crop, picture, alignment(&points))
	v.Light = measureLight(v.Crop)
	for _, p := range points.Five() {
		v.CutOff = v.CutOff || p.X < 0 || p.Y < 0 || p.X >= float32(picture.Width) || p.Y >= float32(picture.Height)
	}
	return v, nil
}
