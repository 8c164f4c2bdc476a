package delegate

import (
	"errors"
	"math"
	"slices"

	"lintel/inference/models"
)

const (
	// detectorRuns is how often a detector is checked. It runs on every frame, and names nobody.
	detectorRuns = 32
	// mostDrift is on the scale of worstGap. A sound device repeats itself all but exactly.
	mostDrift = 0.05
)

var errChanged = errors.New("its answers have changed since it was tried")

// watched is a network that has passed its trial. A device may go wrong later, and
// one that is stuck would give a stranger the last visitor's embedding. So an
// answer is held back until a known picture has again come out as it did at first.
type watched struct {
	network
	pictures    [knownPictures][]byte
	first       [][][]float32
	runs, every int
}

func watch(n network, shape models.Shape) (_ *watched, err error) {
	w := &watched{network: n, every: 1}
	if shape.ID == models.FaceBoxes || shape.ID == models.YuNet {
		w.every = detectorRuns
	}
	for number := range w.pictures {
		w.pictures[number] = knownPicture(shape, number)
	}
	if w.first, err = answers(n, shape); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *watched) answer(pixels []byte) ([][]float32, error) {
	outputs, err := w.outputsFor(pixels)
	if w.runs++; err == nil && w.runs%w.every == 0 {
		// By turns, or a stuck device would pass with the answer that it gave last.
		err = w.recheck((w.runs/w.every - 1) % knownPictures)
	}
	if err != nil {
		return nil, err
	}
	return outputs, nil
}

func (w *watched) recheck(number int) error {
	outputs, err := w.outputsFor(w.pictures[number])
	if err != nil {
		return err
	}
	now := make([][][]float32, len(outputs))
	for i, output := range outputs {
		now[i] = slices.Clone(w.first[i])
		now[i][number] = output
	}
	if worstGap(w.first, now) > mostDrift {
		return errChanged
	}
	return nil
}

func (w *watched) outputsFor(pixels []byte) (outputs [][]float32, err error) {
	copy(w.Pixels(), pixels)
	if err := w.Run(); err != nil {
		return nil, err
	}
	for i := range w.Outputs() {
		if slices.ContainsFunc(w.Output(i), func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }) {
			return nil, errors.New("it gave a value that is not a number")
		}
		outputs = append(outputs, slices.Clone(w.Output(i)))
	}
	return outputs, nil
}
