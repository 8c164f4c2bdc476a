package convert_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/face"
	"lintel/inference/convert"
	"lintel/inference/convert/converttest"
	"lintel/inference/convert/graph"
	"lintel/inference/litert"
)

func TestEveryFormComputesTheGraphOnXNNPACK(t *testing.T) {
	runtime := converttest.Runtime(t)
	for seed := range uint64(200) {
		random := converttest.Seeded(seed)
		network := convert.Network{Graph: random.Network(), Input: convert.Input{RGB: seed%2 == 0, Mean: [3]float32{126, 127.5, 129}, Scale: 1 / 127.5}}
		size := network.Graph.Shape(0)
		samples := []face.Image{random.Picture(size.W, size.H), random.Picture(size.W, size.H), random.Picture(size.W, size.H)}
		calibration, err := network.Calibrate(t.Context(), runtime, samples)
		require.NoError(t, err, "seed %d", seed)
		want := converttest.Outputs(network.Graph, converttest.Normalise(samples[0].Pix, network.Input.Mean, network.Input.Scale, network.Input.RGB))

		for _, form := range []struct {
			name      string
			convert   func() ([]byte, error)
			tolerance float64
		}{
			{"float", network.Float, 1e-4},
			{"dynamic", network.Dynamic, 0.04},
			{"full", func() ([]byte, error) { return network.Full(calibration) }, 0.06},
		} {
			model, err := form.convert()
			require.NoError(t, err, "seed %d, %s", seed, form.name)
			loaded, err := runtime.LoadBytes(model, litert.Options{})
			require.NoError(t, err, "seed %d, %s", seed, form.name)
			require.True(t, loaded.Accelerated(), "seed %d, %s", seed, form.name)
			require.Less(t, converttest.Distance(want, converttest.Run(t, loaded, samples[0].Pix)), form.tolerance, "seed %d, %s", seed, form.name)
			loaded.Close()
		}
	}
}

func TestWideLayersAreStoredAsInt8(t *testing.T) {
	random, g := converttest.Seeded(1), graph.New(graph.Shape{H: 8, W: 8, C: 3})
	wide := random.Conv(g, g.ReLU(random.Conv(g, 0, 64, 1, graph.Square(3, 1, 1))), 64, 1, graph.Square(3, 1, 1))
	g.Outputs = []int{random.Conv(g, g.ReLU(wide), 64, 1, graph.Whole(g.Shape(wide)))}
	network := convert.Network{Graph: g, Input: convert.Input{Scale: 0.01}}
	float, err := network.Float()
	require.NoError(t, err)
	dynamic, err := network.Dynamic()
	require.NoError(t, err)
	require.Less(t, len(dynamic), len(float)/3)

	loaded, err := converttest.Runtime(t).LoadBytes(dynamic, litert.Options{})
	require.NoError(t, err)
	defer loaded.Close()
	require.True(t, loaded.Accelerated())
	pixels := random.Picture(8, 8).Pix
	want := converttest.Outputs(g, converttest.Normalise(pixels, [3]float32{}, 0.01, false))
	require.Less(t, converttest.Distance(want, converttest.Run(t, loaded, pixels)), 0.02)
}

func TestBottlenecksInRunsComputeTheGraph(t *testing.T) {
	runtime, point := converttest.Runtime(t), graph.Square(1, 1, 0)
	rapid.Check(t, func(t *rapid.T) {
		random := converttest.Seeded(rapid.Uint64().Draw(t, "seed"))
		size := graph.Shape{H: rapid.IntRange(9, 16).Draw(t, "height"), W: rapid.IntRange(11, 16).Draw(t, "width"), C: 3}
		g := graph.New(size)
		active := func(x int) int { return g.PReLU(x, random.Floats(g.Shape(x).C, -0.5, 1)) }
		x := random.Conv(g, active(random.Conv(g, 0, 8, 1, point)), 64, 1, point)
		for range 2 {
			inner := rapid.IntRange(40, 70).Draw(t, "channels")
			hidden := active(random.Conv(g, active(random.Conv(g, x, inner, 1, point)), inner, inner, graph.Square(3, 1, 1)))
			x = g.Apply(graph.Add, x, random.Conv(g, hidden, 64, 1, point))
			g.Outputs = append(g.Outputs, x)
		}
		model, err := convert.Network{Graph: g, Input: convert.Input{Scale: 0.01}, InRuns: true}.Dynamic()
		require.NoError(t, err)
		loaded, err := runtime.LoadBytes(model, litert.Options{})
		require.NoError(t, err)
		defer loaded.Close()
		require.True(t, loaded.Accelerated())
		pixels := random.Picture(size.W, size.H).Pix
		want := converttest.Outputs(g, converttest.Normalise(pixels, [3]float32{}, 0.01, false))
		require.Less(t, converttest.Distance(want, converttest.Run(t, loaded, pixels)), 0.03)
	})
}

func TestOneModelRunsAtEverySize(t *testing.T) {
	build := func(width, height int) *graph.Graph {
		random, g := converttest.Seeded(1), graph.New(graph.Shape{H: height, W: width, C: 3})
		fine := g.ReLU(random.Conv(g, 0, 8, 1, graph.Square(7, 4, 3)))
		coarse := random.Conv(g, fine, 4, 1, graph.Square(3, 2, 1))
		g.Outputs, g.Resizable = []int{g.Apply(graph.Concat, g.Apply(graph.Flatten, fine), g.Apply(graph.Flatten, coarse))}, true
		return g
	}
	model, err := convert.Network{Graph: build(12, 12), Input: convert.Input{Scale: 1}}.Float()
	require.NoError(t, err)
	for _, size := range [][2]int{{4, 4}, {16, 12}, {12, 16}, {64, 36}} {
		network, err := converttest.Runtime(t).LoadBytes(model, litert.Options{Width: size[0], Height: size[1]})
		require.NoError(t, err)
		pixels := converttest.Seeded(2).Picture(size[0], size[1]).Pix
		want := converttest.Outputs(build(size[0], size[1]), converttest.Normalise(pixels, [3]float32{}, 1, false))
		require.Less(t, converttest.Distance(want, converttest.Run(t, network, pixels)), 1e-5, "%v", size)
		network.Close()
	}
}

func TestCalibrationMustFit(t *testing.T) {
	random, runtime := converttest.Seeded(1), converttest.Runtime(t)
	network := convert.Network{Graph: random.Network(), Input: convert.Input{Scale: 1}}
	_, err := network.Full(convert.Calibration{{1, 2}})
	require.ErrorIs(t, err, convert.ErrCalibration)
	_, err = network.Calibrate(t.Context(), runtime, nil)
	require.ErrorContains(t, err, "no pictures")
	_, err = network.Calibrate(t.Context(), runtime, []face.Image{random.Picture(50, 40)})
	require.ErrorContains(t, err, "50x40")
}

func TestZeroPaddingIsNotPassedOffAsAMaximum(t *testing.T) {
	g := graph.New(graph.Shape{H: 4, W: 4, C: 3})
	g.Outputs = []int{g.Append(graph.Node{Op: graph.MaxPool, In: []int{0}, Window: graph.Square(3, 2, 1)})}
	_, err := convert.Network{Graph: g, Input: convert.Input{Scale: -1}}.Float()
	require.ErrorContains(t, err, "only after a ReLU")
}
