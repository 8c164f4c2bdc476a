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
	return e.detect(frame, pass{e.options.Detector, frame.Bounds(), min(1, detectableWidth/minWidth), raster.Warp})
}

// SecondLook is Detect by YuNet, which is slower than FaceBoxes and finds many
// masked and turned faces that it misses. Where YuNet looks first, it finds nothing.
func (e *Engine) SecondLook(frame face.Image, minWidth float32) ([]face.Detection, error) {
	if e.options.Detector == models.YuNet {
		return nil, nil
	}
	// YuNet sees smaller faces, so it can do with a smaller frame.
	return e.detect(frame, pass{models.YuNet, frame.Bounds(), min(1, 0.75*detectableWidth/minWidth), raster.Warp})
}

// Follow adds to found the faces that are near where each was a moment ago. It
// looks at a small window for each, at a fraction of the cost of Detect, and
// returns every face once.
func (e *Engine) Follow(frame face.Image, found []face.Detection, were []face.Box) ([]face.Detection, error) {
	for _, box := range were {
		if slices.ContainsFunc(found, func(d face.Detection) bool { return d.Box.IoU(box) > maxOverlap }) {
			continue
		}
		near, err := e.detect(frame, windowOn(box))
		if err != nil {
			return nil, err
		}
		// A neighbour that the window's edge cuts would get a wrong box.
		found = append(found, slices.DeleteFunc(near, func(d face.Detection) bool { return d.Box.Centre().Distance(box.Centre()) > 0.8*box.W })...)
	}
	return suppress(found), nil
}

func windowOn(box face.Box) pass {
	const side, faceWidth = 96, 32
	scale := faceWidth / box.W
	return pass{models.YuNet, face.BoxAround(box.Centre(), side/scale, side/scale), scale, raster.Warp}
}

// pass is one look at a region, which may reach beyond the picture.
type pass struct {
	detector models.ID
	region   face.Box
	scale    float32
	warp     func(dst, src face.Image, m raster.Affine)
}

func (e *Engine) detect(picture face.Image, p pass) ([]face.Detection, error) {
	region, scale := p.region, p.scale
	side := func(length float32) int { return max(2, cells(int(length*scale), gridStep)) * gridStep }
	width, height := side(region.W), side(region.H)
	region = face.BoxAround(region.Centre(), float32(width)/scale, float32(height)/scale)

	n, err := e.run(shape{p.detector, width, height}, func(input face.Image) {
		p.warp(input, picture, raster.Stretch(region, width, height))
	})
	if err != nil {
		return nil, err
	}
	decode := decodeFaceBoxes
	if p.detector == models.YuNet {
		decode = decodeYuNet
	}
	found := suppress(decode(n, width, height))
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
