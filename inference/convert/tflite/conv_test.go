package tflite

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestRoundingKeepsAFiltersSumAndMovesNoWeightFar(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random, filter := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), make([]float32, 1024)
		for i := range filter {
			filter[i] = 2*random.Float32() - 1
		}
		step := weightStep(filter)
		var lost float32
		for i, steps := range inSteps(filter, step, true) {
			require.InDelta(t, filter[i]/step, int8(steps), 0.601)
			lost += filter[i]/step - float32(int8(steps))
		}
		require.InDelta(t, 0, lost, 0.51)
	})
}
