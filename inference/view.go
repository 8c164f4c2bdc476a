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

	// Embed completes the Sample, and sets Clarity. The embedder answers more faintly to
	// what it cannot make out, so Clarity, the length of its output, is near 1
	// for a good portrait and near a half for a smear or a thing that is no face.
	face.Sample
	Clarity float32

	// picture is where the face was found. Embed needs it unchanged.
	picture face.Image
	// earlier is the traits of the same face a moment ago, if it was embedded then.
	earlier *face.Traits
}

// Inspect finds the landmarks of a detected face, aligns it and measures it.
// earlier, if not nil, is a view of the same face a moment ago.
func (e *Engine) Inspect(picture face.Image, d face.Detection, earlier *View) (*View, error) {
	var points face.Landmarks
	var err error
	if earlier == nil {
		points, err = e.Landmarks(picture, d.Box)
	} else {
		points, err = e.carry(picture, d.Box, earlier)
	}
	if err != nil {
		return nil, err
	}
	v := &View{picture: picture, Detection: d, Landmarks: points, Pose: headPose(&points), Crop: face.NewImage(alignedSide, alignedSide)}
	raster.WarpSmooth(v.Crop, picture, alignment(&points))
	v.Light = measureLight(v.Crop)
	for _, p := range points.Five() {
		v.CutOff = v.CutOff || p.X < 0 || p.Y < 0 || p.X >= float32(picture.Width) || p.Y >= float32(picture.Height)
	}
	v.Traits = face.Traits{
		Width: d.Box.W, Picture: [2]int{picture.Width, picture.Height}, Tone: v.Light.Tone,
		// A grey print in a coloured scene is no night picture, and is judged for liveness.
		Grey: colourfulness(v.Crop) < greyBelow && colourfulness(picture) < greyBelow,
	}
	if earlier != nil && earlier.Embedding != nil {
		v.earlier = new(earlier.Traits)
	}
	return v, nil
}
