package tflite_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/inference/convert/converttest"
	"lintel/inference/convert/tflite"
)

// A file is refused, or gives a sound graph with outputs.
func FuzzTFLite(f *testing.F) {
	f.Add(tflite.Foreign())
	for seed := range uint64(6) {
		model, err := tflite.Write(converttest.Seeded(seed).Network())
		require.NoError(f, err)
		f.Add(model)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if g, err := tflite.Read(content, 0, 0); err == nil {
			require.NoError(t, g.Clone().Err)
			require.NotEmpty(t, g.Outputs)
		}
	})
}
