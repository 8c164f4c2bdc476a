package face_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/face"
)

func TestPackingHardlyMovesACosine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random, size := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), rapid.IntRange(128, 600).Draw(t, "size")
		a, b := make([]float32, size), make([]float32, size)
		for i := range a {
			a[i] = float32(random.NormFloat64())
			b[i] = a[i] + 2*float32(random.NormFloat64())
		}
		require.InDelta(t, face.Unit(a).Cosine(face.Unit(b)), face.Unit(a).Pack().Cosine(face.Unit(b)), 2e-4)
	})
	require.Zero(t, face.Embedding{0, 0}.Pack().Cosine(face.Embedding{1, 0}))
	require.InDelta(t, -1, face.Embedding{-1}.Pack().Cosine(face.Embedding{1}), 1e-6)
}

func TestAPackedEmbeddingIsNeverPrinted(t *testing.T) {
	packed := face.Embedding{0.6, 0.8}.Pack()
	text, err := json.Marshal(packed)
	require.NoError(t, err)
	require.Equal(t, `[embedding] "[embedding]"`, fmt.Sprintf("%+v %s", packed, text))
}
