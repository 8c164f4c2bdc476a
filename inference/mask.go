package inference

import (
	"lintel/face"
	"lintel/inference/models"
	"lintel/inference/raster"
)

// masked reports whether the face wears a mask. A glance settles nearly all
// faces, and the rest are as they were a moment ago, or get a closer look.
func (e *Engine) masked(v *View) (bool, error) {
	// At a glance, the bare faces of MFR2 reach 0.09 and the masked ones start at 0.16.
	const surelyBare, surelyMasked, likelyMasked = 0.12, 3, 0.4
	odds, err := e.maskOdds(v, 64, 125)
	if err == nil && odds > surelyBare && odds < surelyMasked {
		if v.earlier != nil {
			return v.earlier.Masked, nil
		}
		odds, err = e.maskOdds(v, 128, 230)
	}
	return odds > likelyMasked, err
}

// maskOdds runs a detector of masked and of bare faces, with an input of the
// given side that spans that many pixels of the aligned face. It returns the
// best score for a mask over the best for none.
func (e *Engine) maskOdds(v *View, side int, span float32) (float32, error) {
	window := raster.Stretch(face.BoxAround(v.Crop.Bounds().Centre(), span, span), side, side)
	n, err := e.run(shape{models.Mask, side, side}, func(input face.Image) {
		raster.WarpSmooth(input, v.picture, alignment(&v.Landmarks).After(window))
	})
	if err != nil {
		return 0, err
	}
	var best [2]float32
	for i, score := range n.Output(0) {
		best[i%2] = max(best[i%2], score)
	}
	return best[0] / max(1e-6, best[1]), nil
}
