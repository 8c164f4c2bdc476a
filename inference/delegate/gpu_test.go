//go:build gpu

package delegate

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/inference/models"
)

// These need Mesa's software Vulkan as the only device, which `make test-gpu` arranges.

func TestTheGPURunsEveryNetwork(t *testing.T) {
	spec := Spec{Name: GPU, Options: []string{allowSoftware}, floatOnly: true}
	for _, p := range runsEveryNetwork(t, newRunner(t, Options{Spec: spec, Wait: true, Patience: time.Hour})) {
		require.Contains(t, p.Device, "llvmpipe")
		require.Equal(t, p.Operators, p.Taken)
	}
}

func TestTheGPUPrefersFP16(t *testing.T) {
	r := newRunner(t, Options{Spec: Spec{Name: GPU, Options: []string{allowSoftware}}, Wait: true, Patience: time.Hour})
	for _, shape := range []models.Shape{{ID: models.FaceBoxes, Width: 160, Height: 96}, landmarks, r.library.Usual(models.MBF), r.library.Usual(models.FASNetV2)} {
		done, _, _ := delegated(t, r, shape)
		require.True(t, done, r.Fault())
		p := placementOf(t, r, shape)
		t.Logf("%s: %s, gap %.2g", shape, p.Way(), p.Gap)
		require.Equal(t, models.Half, p.Form)
	}
	// Some versions of Mesa crash on this one in fp16, and then it runs in float.
	done, _, _ := delegated(t, r, r.library.Usual(models.YuNet))
	require.True(t, done, r.Fault())
}

func TestASoftwareDeviceIsNoGPU(t *testing.T) {
	r := newRunner(t, Options{Spec: Spec{Name: GPU}, Wait: true})
	done, _, _ := delegated(t, r, landmarks)
	require.False(t, done)
	require.ErrorContains(t, r.Fault(), "finds no GPU")

	tuning, err := Tune(t.Context(), r.library, func() {})
	require.NoError(t, err)
	for _, timing := range tuning.Timings {
		require.Equal(t, CPU, timing.Delegate)
	}
}
