package delegate

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"lintel/inference/models"
)

// network is one on the CPU or on a device.
type network interface {
	Pixels() []byte
	Run() error
	Outputs() int
	Output(i int) []float32
	Delegated() (taken, all int)
	Close()
}

var errWrong = errors.New("its answers differ from the CPU's")

const knownPictures = 4

// tolerance is how large a network's errors may be, as a share of how much the
// true answers vary from one picture to the next. Two correct int8 engines round
// differently, and the difference grows from layer to layer.
func tolerance(form models.Form) float64 {
	if form == models.Full {
		return 0.35
	}
	return 0.1
}

// check holds a network to a reference on the CPU, on known pictures.
func check(reference, n network, shape models.Shape, form models.Form) (float64, error) {
	want, err := answers(reference, shape)
	if err != nil {
		return 0, err
	}
	got, err := answers(n, shape)
	if err != nil {
		return 0, err
	}
	gap := worstGap(want, got)
	if !(gap <= tolerance(form)) {
		return gap, fmt.Errorf("%w by %.2f, where %.2f is allowed", errWrong, gap, tolerance(form))
	}
	return gap, nil
}

func knownPicture(shape models.Shape, number int) []byte {
	return Drawing(shape.Width, shape.Height, [knownPictures]float32{0.9, 0.7, 0.5, 0.3}[number], uint64(number)).Pix
}

// answers are indexed by output, then by picture.
func answers(n network, shape models.Shape) ([][][]float32, error) {
	all := make([][][]float32, n.Outputs())
	for number := range knownPictures {
		picture := knownPicture(shape, number)
		if len(picture) != len(n.Pixels()) {
			return nil, fmt.Errorf("the model's input is not %dx%d", shape.Width, shape.Height)
		}
		copy(n.Pixels(), picture)
		if err := n.Run(); err != nil {
			return nil, err
		}
		for i := range all {
			all[i] = append(all[i], slices.Clone(n.Output(i)))
		}
	}
	return all, nil
}

// worstGap is, for the worst output, the size of the errors over that of the
// differences between pictures. A network that ignores its input scores 1 or more.
func worstGap(want, got [][][]float32) (worst float64) {
	// Outputs that hardly vary are held to this, so that rounding does not fail them.
	const leastSpread = 0.02
	if len(got) != len(want) {
		return math.Inf(1)
	}
	for output, pictures := range want {
		if len(got[output][0]) != len(pictures[0]) {
			return math.Inf(1)
		}
		var wrong, spread float64
		for i := range pictures[0] {
			var mean float64
			for _, values := range pictures {
				mean += float64(values[i]) / float64(len(pictures))
			}
			for p, values := range pictures {
				e, d := float64(got[output][p][i]-values[i]), float64(values[i])-mean
				wrong, spread = wrong+e*e, spread+d*d
			}
		}
		worst = max(worst, math.Sqrt(wrong/max(spread, leastSpread*leastSpread*float64(len(pictures)*len(pictures[0])))))
	}
	return worst
}
