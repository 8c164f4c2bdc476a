package face_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/face"
)

func TestIoU(t *testing.T) {
	require.InDelta(t, 1.0/7, face.Box{W: 2, H: 2}.IoU(face.Box{X: 1, Y: 1, W: 2, H: 2}), 1e-6)
	require.Zero(t, face.Box{W: 2, H: 2}.IoU(face.Box{X: 5, Y: 5, W: 2, H: 2}))
	require.Zero(t, face.Box{}.IoU(face.Box{}))

	box := rapid.Custom(func(t *rapid.T) face.Box {
		v := rapid.SliceOfN(rapid.IntRange(1, 50), 4, 4).Draw(t, "xywh")
		return face.Box{X: float32(v[0]), Y: float32(v[1]), W: float32(v[2]), H: float32(v[3])}
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := box.Draw(t, "a"), box.Draw(t, "b")
		require.Equal(t, a.IoU(b), b.IoU(a))
		require.Equal(t, a == b, a.IoU(b) == 1)
	})
}

func TestPoolWeighsByQuality(t *testing.T) {
	pooled := face.Pool([]face.Sample{
		{Embedding: face.Embedding{1, 0}, Traits: face.Traits{Quality: 0.3}},
		{Embedding: face.Embedding{0, 1}, Traits: face.Traits{Quality: 0.4}},
	})
	require.InDeltaSlice(t, []float32{0.6, 0.8}, []float32(pooled.Embedding), 1e-6)
	require.InDelta(t, 0.4, pooled.Traits.Quality, 1e-6)
}

func TestAnEmbeddingIsNeverPrinted(t *testing.T) {
	sample := face.Sample{Embedding: face.Embedding{0.777}}
	var out bytes.Buffer
	fmt.Fprintf(&out, "%v %+v", sample, sample)
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "sample", sample)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "sample", sample)
	require.NotContains(t, out.String(), "0.777")
}
