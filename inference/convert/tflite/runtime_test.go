package tflite_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/inference/convert/converttest"
	"lintel/inference/convert/graph"
	"lintel/inference/convert/pass"
	"lintel/inference/convert/tflite"
	"lintel/inference/litert"
)

// readsAsItRuns holds what Read makes of a model against what LiteRT does.
func readsAsItRuns(t require.TestingT, runtime *litert.Runtime, model []byte, tolerance float64) {
	network, err := runtime.LoadBytes(model, litert.Options{})
	require.NoError(t, err)
	defer network.Close()
	g, err := tflite.Read(model, 0, 0)
	require.NoError(t, err)
	pixels := converttest.Seeded(1).Picture(network.Size()).Pix
	got := converttest.Outputs(g, converttest.Normalise(pixels, [3]float32{}, 1, false))
	require.Less(t, converttest.Distance(converttest.Run(t, network, pixels), got), tolerance)
}

func TestReadAgreesWithTheRuntime(t *testing.T) {
	runtime := converttest.Runtime(t)
	readsAsItRuns(t, runtime, tflite.Foreign(), 1e-5)
	rapid.Check(t, func(t *rapid.T) {
		g := pass.Colours(converttest.Seeded(rapid.Uint64().Draw(t, "seed")).Network(), 1.0/255, false)
		if slices.ContainsFunc(g.Nodes, func(n graph.Node) bool { return n.Op == graph.Double || n.Op == graph.MaxPool }) {
			t.Skip("Read takes neither upsampling nor a PAD before a pool")
		}
		tolerance := 1e-4
		if last := &g.Nodes[len(g.Nodes)-1]; rapid.Bool().Draw(t, "int8 weights") {
			last.Precision, tolerance = graph.Dynamic, 0.03
		}
		model, err := tflite.Write(g)
		require.NoError(t, err)
		readsAsItRuns(t, runtime, model, tolerance)
	})
}
