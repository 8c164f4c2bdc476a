package inference

import (
	"errors"

	"lintel/face"
	"lintel/inference/models"
	"lintel/inference/raster"
)

const livenessSide = 80

// Each liveness network sees the face with its own share of the surroundings,
// where the edge of a print or a screen shows.
var livenessNetworks = []struct {
	id     models.ID
	growth float32
}{{models.FASNetV2, 2.7}, {models.FASNetV1SE, 4}}

// Live is how likely a view is of a person and not of a picture of one, from 0
// to 1. It means nothing where the view is grey.
func (e *Engine) Live(picture face.Image, v *View) (float32, error) {
	// The networks reject far fewer live faces in this box than in a detector's.
	box := v.Landmarks.Bounds()
	var sum float32
	for _, network := range livenessNetworks {
		region := surroundings(box, network.growth, picture.Bounds())
		n, err := e.run(shape{network.id, livenessSide, livenessSide}, func(input face.Image) {
			// Unsmoothed, a dim camera's noise reaches the networks, and passes a print for skin.
			raster.WarpSmooth(input, picture, raster.Stretch(region, livenessSide, livenessSide))
		})
		if err != nil {
			return 0, err
		}
		logits := n.Output(0)
		sum += 1 / (1 + exp(logits[0]-logits[1]) + exp(logits[2]-logits[1]))
	}
	return sum / float32(len(livenessNetworks)), nil
}

// LiveIfUsable is Live for a face of a photo. One that is grey, or too flawed to
// be named, gets 0: the networks take many a hand or a smear for a live face.
func (e *Engine) LiveIfUsable(v *View, limits Limits) (float32, error) {
	limits.Colour = true
	err := e.Admit(v, limits)
	if _, flawed := errors.AsType[*face.Flaw](err); flawed {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return e.Live(v.picture, v)
}

// surroundings grows box about its centre, no further than fits the frame, and
// slides it inside.
func surroundings(box face.Box, growth float32, frame face.Box) face.Box {
	growth = min(growth, frame.W/box.W, frame.H/box.H)
	grown := face.BoxAround(box.Centre(), growth*box.W, growth*box.H)
	grown.X = max(0, min(grown.X, frame.W-grown.W))
	grown.Y = max(0, min(grown.Y, frame.H-grown.H))
	return grown
}
