package inference

import (
	"cmp"
	"math"
	"slices"

	"lintel/face"
	"lintel/inference/models"
	"lintel/inference/raster"
)

const (
	// detectableWidth is the narrowest face that the detector finds reliably.
	detectableWidth = 24
	// A detector's input has sides that are multiples of gridStep.
	gridStep = 32

	minConfidence = 0.5
	maxOverlap    = 0.3
)

// Detect finds the faces of a frame, the most confident first. It shrinks the
// frame as far as still shows faces that are minWidth pixels wide.
func (e *Engine) Detect(frame face.Image, minWidth float32) ([]face.Detection, error) {
	return e.detect(frame, frame.Bounds(), min(1, detectableWidth/minWidth), raster.Warp)
}

type warpFunc func(dst, src face.Image, m raster.Affine)

// detect looks at region, which may reach beyond the picture, at the given scale.
func (e *Engine) detect(picture face.Image, region face.Box, scale float32, warp warpFunc) ([]face.Detection, error) {
	side := func(length float32) int { return max(2, cells(int(length*scale), gridStep)) * gridStep }
	width, height := side(region.W), side(region.H)
	region = face.BoxAround(region.Centre(), float32(width)/scale, float32(height)/scale)

	n, err := e.run(shape{models.FaceBoxes, width, height}, func(input face.Image) {
		warp(input, picture, raster.Stretch(region, width, height))
	})
	if err != nil {
		return nil, err
	}
	found := suppress(decodeFaceBoxes(n.Output(0), n.Output(1), width, height))
	for i, d := range found {
		found[i].Box = face.Box{X: region.X + d.Box.X/scale, Y: region.Y + d.Box.Y/scale, W: d.Box.W / scale, H: d.Box.H / scale}
	}
	return found, nil
}

// suppress keeps the most confident of the detections that show one face.
func suppress(found []face.Detection) []face.Detection {
	slices.SortStableFunc(found, func(a, b face.Detection) int { return cmp.Compare(b.Confidence, a.Confidence) })
	kept := found[:0]
	for _, d := range found {
		if !slices.ContainsFunc(kept, func(k face.Detection) bool { return k.Box.IoU(d.Box) > maxOverlap }) {
			kept = append(kept, d)
		}
	}
	return kept
}

func cells(length, stride int) int { return (length + stride - 1) / stride }

func exp(x float32) float32 { return float32(math.Exp(float64(x))) }
