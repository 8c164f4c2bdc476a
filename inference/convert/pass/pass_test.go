package pass_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/inference/convert/converttest"
	"lintel/inference/convert/graph"
	"lintel/inference/convert/pass"
)

// calibrate sets the ranges that one input gives.
func calibrate(g *graph.Graph, input []float32) *graph.Graph {
	for i, values := range converttest.Evaluate(g, input) {
		ranges := make([]graph.Range, g.Shape(i).C)
		for k, v := range values {
			ranges[k%len(ranges)] = ranges[k%len(ranges)].Union(graph.Range{Low: v, High: v})
		}
		g.Nodes[i].Ranges = ranges
	}
	return g
}

func TestPassesKeepTheFunctionAndTheirArgument(t *testing.T) {
	for name, apply := range map[string]func(*graph.Graph) *graph.Graph{
		"Fuse": pass.Fuse, "GroupColumns": pass.GroupColumns, "BoundSlopes": pass.BoundSlopes, "SplitPReLU": pass.SplitPReLU, "Equalise": pass.Equalise,
		"Widen": pass.Widen, "Prune": pass.Prune,
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			random := converttest.Seeded(rapid.Uint64().Draw(t, "seed"))
			g := random.Network()
			calibrate(g, random.Floats(g.Shape(0).Elements(), -1, 1))
			input := random.Floats(g.Shape(0).Elements(), -1, 1)
			want := converttest.Outputs(g, input)

			changed := apply(g)
			require.NoError(t, changed.Err)
			require.Less(t, converttest.Distance(want, converttest.Outputs(changed, input)), 1e-4)
			require.Equal(t, want, converttest.Outputs(g, input))
		}))
	}
}

func TestWidenFillsOutABottleneck(t *testing.T) {
	random, g := converttest.Seeded(1), graph.New(graph.Shape{H: 4, W: 4, C: 3})
	floats := func(count int) []float32 { return random.Floats(count, -1, 1) }
	in := g.Convolve(0, graph.Square(1, 1, 0), 1, floats(13*3), floats(13))
	in = g.Append(graph.Node{Op: graph.PReLU, In: []int{in}, Weights: floats(13)})
	in = g.Convolve(in, graph.Square(3, 1, 1), 13, floats(13*9), floats(13))
	g.Outputs = []int{g.Convolve(in, graph.Square(3, 1, 1), 1, floats(5*9*13), floats(5))}
	require.NoError(t, g.Err)

	wide, input := pass.Widen(g), floats(g.Shape(0).Elements())
	require.Equal(t, 16, wide.Shape(in).C)
	require.Equal(t, converttest.Outputs(g, input), converttest.Outputs(wide, input))
}

func TestPruneDropsOnlyTheChannelsThatAreShut(t *testing.T) {
	random, g := converttest.Seeded(1), graph.New(graph.Shape{H: 4, W: 4, C: 1})
	// Only the second is shut: the third is constant, and the fourth is faint.
	first := g.ReLU(g.Convolve(0, graph.Square(1, 1, 0), 1, []float32{1, 1e-30, 0, 1e-3}, []float32{-0.1, -1, 1, 0}))
	pooled := g.Append(graph.Node{Op: graph.MaxPool, In: []int{first}, Window: graph.Square(2, 2, 0)})
	g.Outputs = []int{random.Conv(g, first, 2, 1, graph.Square(3, 1, 1)), random.Conv(g, pooled, 2, 1, graph.Square(3, 1, 1))}

	pruned, input := pass.Prune(pass.Fuse(g)), random.Floats(16, -1, 1)
	require.Equal(t, 3, pruned.Shape(1).C)
	require.Equal(t, converttest.Outputs(g, input), converttest.Outputs(pruned, input))

	g.Outputs = append(g.Outputs, pooled)
	require.Equal(t, 4, pass.Prune(pass.Fuse(g)).Shape(1).C, "an output keeps its channels")
}

func TestPixelPassesNormaliseRawBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random, rgb := converttest.Seeded(rapid.Uint64().Draw(t, "seed")), rapid.Bool().Draw(t, "rgb")
		g, mean := random.Network(), [3]float32(random.Floats(3, 100, 130))
		pixels := random.Picture(g.Shape(0).W, g.Shape(0).H).Pix
		want := converttest.Outputs(g, converttest.Normalise(pixels, mean, 0.01, rgb))

		raw := pass.Subtract(pass.GroupColumns(pass.Colours(g, 0.01, rgb)), mean)
		require.Less(t, converttest.Distance(want, converttest.Outputs(raw, converttest.Normalise(pixels, [3]float32{}, 1, false))), 1e-4)
	})
}

func TestSubtractInBiasIsExactAwayFromThePadding(t *testing.T) {
	random, mean := converttest.Seeded(1), [3]float32{104, 117, 123}
	g := graph.New(graph.Shape{H: 6, W: 6, C: 3})
	g.Outputs = []int{random.Conv(g, 0, 4, 1, graph.Square(3, 1, 0))}
	pixels := random.Picture(6, 6).Pix

	folded := pass.SubtractInBias(g, mean)
	require.EqualValues(t, 115, folded.Zero)
	require.Less(t, converttest.Distance(
		converttest.Outputs(g, converttest.Normalise(pixels, mean, 1, false)),
		converttest.Outputs(folded, converttest.Normalise(pixels, [3]float32{115, 115, 115}, 1, false))), 1e-5)
}

func TestFuseLeavesOneLayer(t *testing.T) {
	random := converttest.Seeded(1)
	g := graph.New(graph.Shape{H: 4, W: 4, C: 3})
	x := g.Affine(random.Conv(g, 0, 6, 1, graph.Square(3, 1, 1)), random.Floats(6, 1, 2), random.Floats(6, 1, 2))
	g.Outputs = []int{g.ReLU(random.Conv(g, x, 2, 1, graph.Square(1, 1, 0)))}
	require.Len(t, pass.Fuse(g).Nodes, 2)
}

func TestGroupColumnsShortensTheKernel(t *testing.T) {
	g := graph.New(graph.Shape{H: 32, W: 32, C: 3})
	g.Outputs = []int{converttest.Seeded(1).Conv(g, 0, 4, 1, graph.Square(7, 4, 3))}
	g = pass.GroupColumns(g)
	require.Equal(t, graph.Shape{H: 32, W: 8, C: 12}, g.Shape(0))
	require.Equal(t, 14, g.Nodes[1].Window.Taps())
}

func TestSteepSlopesCanBeSplitOnceBounded(t *testing.T) {
	random, point := converttest.Seeded(1), graph.Square(1, 1, 0)
	g := graph.New(graph.Shape{H: 4, W: 4, C: 3})
	g.Outputs = []int{random.Conv(g, g.PReLU(random.Conv(g, 0, 2, 1, point), []float32{0.2, 1.5}), 2, 1, point)}
	keepsPReLU := func(g *graph.Graph) bool {
		split := pass.SplitPReLU(calibrate(g, random.Floats(48, -1, 1)))
		return slices.ContainsFunc(split.Nodes, func(n graph.Node) bool { return n.Op == graph.PReLU })
	}
	require.True(t, keepsPReLU(g))
	require.False(t, keepsPReLU(pass.BoundSlopes(g)))
}

func TestEqualiseLevelsChannelsBeforeADepthwiseLayer(t *testing.T) {
	random := converttest.Seeded(1)
	g := graph.New(graph.Shape{H: 4, W: 4, C: 3})
	uneven := g.Affine(0, []float32{10, 20, 30}, make([]float32, 3))
	g.Outputs = []int{random.Conv(g, uneven, 3, 3, graph.Square(3, 1, 1))}
	ones := slices.Repeat([]float32{1}, 48)

	g = pass.Equalise(calibrate(g, ones))
	require.InDeltaSlice(t, ones, converttest.Evaluate(g, ones)[uneven], 1e-6)
	require.InDelta(t, 1, g.Nodes[uneven].Ranges[2].High, 1e-6)
}

func TestQuantisingSparesTheEnds(t *testing.T) {
	random, near := converttest.Seeded(1), graph.Square(3, 1, 1)
	g := graph.New(graph.Shape{H: 12, W: 12, C: 3})
	x := random.Conv(g, 0, 16, 1, near)
	x = random.Conv(g, x, 16, 16, near)
	x = random.Conv(g, x, 16, 1, near)
	g.Outputs = []int{random.Conv(g, x, 4, 1, graph.Whole(g.Shape(x)))}
	precisions := func(g *graph.Graph) (all []graph.Precision) {
		for _, n := range g.Nodes[1:] {
			all = append(all, n.Precision)
		}
		return all
	}
	g = pass.QuantiseWeights(calibrate(g, random.Floats(g.Shape(0).Elements(), -1, 1)))
	require.Equal(t, []graph.Precision{graph.Float, graph.Float, graph.Dynamic, graph.Float}, precisions(g))
	require.Equal(t, []graph.Precision{graph.Static, graph.Static, graph.Static, graph.Float}, precisions(pass.QuantiseActivations(g)))
}

func TestRunsSpareTheLayersThatTheyWouldBlur(t *testing.T) {
	random, point := converttest.Seeded(1), graph.Square(1, 1, 0)
	g := graph.New(graph.Shape{H: 20, W: 20, C: 3})
	second := random.Conv(g, random.Conv(g, 0, 32, 1, point), 32, 1, point)
	widening := random.Conv(g, second, 96, 1, point)
	active := g.PReLU(widening, g.PerChannel(widening, 0.25))
	narrowing := random.Conv(g, active, 64, 1, point)
	g.Outputs = []int{narrowing}

	type way struct {
		precision graph.Precision
		run       int
	}
	runs := pass.InRuns(pass.QuantiseWeights(g))
	for node, want := range map[int]way{second: {}, widening: {graph.Dynamic, 100}, active: {run: 10}, narrowing: {precision: graph.Dynamic}} {
		require.Equal(t, want, way{runs.Nodes[node].Precision, runs.Nodes[node].Run}, "node %d", node)
	}
	g.Resizable = true
	require.Equal(t, g.Clone(), pass.InRuns(g), "a run must divide the places at every size")
}
