package nnapi_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/face"
	"lintel/inference/convert"
	"lintel/inference/convert/converttest"
	"lintel/inference/convert/graph"
	"lintel/inference/convert/tflite"
	"lintel/inference/delegate/delegatetest"
	"lintel/inference/delegate/nnapi"
	"lintel/inference/litert"
)

func TestAnyNetworkComputesWhatLiteRTDoes(t *testing.T) {
	cpu := converttest.Runtime(t)
	devices, err := nnapi.Open(delegatetest.NNAPI(t))
	require.NoError(t, err)
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		source := converttest.Seeded(rapid.Uint64().Draw(t, "seed"))
		g := source.Network()
		width, height := g.Shape(0).W, g.Shape(0).H
		network := convert.Network{Graph: g, Input: convert.Input{Mean: [3]float32{127.5, 127.5, 127.5}, Scale: 1 / 127.5}, Width: width, Height: height}
		picture := source.Picture(width, height)
		model, err := network.Float()
		require.NoError(t, err)
		tolerance := 1e-4
		if rapid.Bool().Draw(t, "full") {
			ranges, err := network.Calibrate(ctx, cpu, []face.Image{picture})
			require.NoError(t, err)
			model, err = network.Full(ranges)
			require.NoError(t, err)
			tolerance = 0.05
		}
		reference, err := cpu.LoadBytes(model, litert.Options{})
		require.NoError(t, err)
		defer reference.Close()
		want := converttest.Run(t, reference, picture.Pix)

		n, err := devices.Load(model)
		require.NoError(t, err)
		defer n.Close()
		runtime.GC()
		copy(n.Pixels(), picture.Pix)
		require.NoError(t, n.Run())
		var got []float32
		for i := range n.Outputs() {
			got = append(got, n.Output(i)...)
		}
		require.Less(t, converttest.Distance(want, got), tolerance)
	})
}

func TestTheLibrarysRefusalIsAnError(t *testing.T) {
	devices, err := nnapi.Open(delegatetest.NNAPI(t))
	require.NoError(t, err)
	source, g := converttest.Seeded(1), graph.New(graph.Shape{H: 4, W: 4, C: 3})
	g.Outputs = []int{source.Conv(g, 0, 4, 1, graph.Square(1, 1, 0))}
	// NNAPI has no layer with int8 weights and float tensors.
	g.Nodes[g.Outputs[0]].Precision = graph.Dynamic
	model, err := tflite.Write(g)
	require.NoError(t, err)
	_, err = devices.Load(model)
	require.ErrorContains(t, err, "ANeuralNetworksModel_finish failed with code 4")
}
