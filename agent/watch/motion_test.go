package watch

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/face"
)

// dimScene has sensor noise, and a face-sized patch that is brighter by lift.
func dimScene(index, lift int) face.Frame {
	frame := face.Frame{Image: face.NewImage(640, 480), Time: time.Unix(0, 0).Add(time.Duration(index) * 66 * time.Millisecond)}
	random := rand.New(rand.NewPCG(1, uint64(index)))
	for i := range frame.Pix {
		level := 20 + random.IntN(9)
		if x, y := i/3%640, i/3/640; x > 300 && x < 348 && y > 200 && y < 260 {
			level += lift
		}
		frame.Pix[i] = byte(level)
	}
	return frame
}

func TestNoiseStirsOnlyTheRegularGlance(t *testing.T) {
	var m motion
	var stirred []int
	for i := range 20 {
		if m.stirred(dimScene(i, 0)) {
			stirred = append(stirred, i)
		}
	}
	require.Equal(t, []int{0, 16}, stirred)
}

func TestASlowChangeAddsUp(t *testing.T) {
	var m motion
	m.stirred(dimScene(0, 0))
	stirred := false
	for i := 1; i < 10; i++ {
		stirred = m.stirred(dimScene(i, i)) || stirred
	}
	require.True(t, stirred)
}
