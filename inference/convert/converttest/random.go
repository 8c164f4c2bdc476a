// Package converttest builds small networks for tests, and computes what they should give.
package converttest

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/face"
	"lintel/inference/convert/graph"
	"lintel/inference/litert"
	"lintel/inference/models"
	"lintel/testkit"
)

// Runtime is the real LiteRT, from the tests' cache.
func Runtime(tb testing.TB) *litert.Runtime {
	tb.Helper()
	library, err := models.Open(tb.Context(), models.Options{CacheDir: testkit.CacheDir(), Mirror: tb.TempDir()})
	require.NoError(tb, err)
	return library.Runtime()
}

// Run gives a network's outputs, end to end.
func Run(t require.TestingT, network *litert.Network, pixels []byte) (outputs []float32) {
	require.Len(t, network.Pixels(), len(pixels))
	copy(network.Pixels(), pixels)
	require.NoError(t, network.Run())
	for i := range network.Outputs() {
		outputs = append(outputs, network.Output(i)...)
	}
	return outputs
}

// Source makes networks and pictures from a seed.
type Source struct{ *rand.Rand }

// Seeded returns a Source that always makes the same things.
func Seeded(seed uint64) Source { return Source{rand.New(rand.NewPCG(seed, 0))} }

// Floats are spread evenly between low and high.
func (s Source) Floats(n int, low, high float32) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = low + (high-low)*s.Float32()
	}
	return values
}

// Picture is noise.
func (s Source) Picture(width, height int) face.Image {
	picture := face.NewImage(width, height)
	for i := range picture.Pix {
		picture.Pix[i] = byte(s.Uint32())
	}
	return picture
}

// Conv appends a convolution that roughly keeps the size of its values.
func (s Source) Conv(g *graph.Graph, in, outputs, groups int, window graph.Window) int {
	size := window.Taps() * g.Shape(in).C / groups
	limit := float32(math.Sqrt(3 / float64(size)))
	return g.Convolve(in, window, groups, s.Floats(outputs*size, -limit, limit), s.Floats(outputs, -0.3, 0.3))
}

// Network is a few layers of every kind that face networks have, for inputs between -1 and 1.
func (s Source) Network() *graph.Graph {
	g := graph.New(graph.Shape{H: 8 + s.IntN(5), W: 8 + 2*s.IntN(3), C: 3})
	x, size := 0, 1+s.IntN(7)
	if s.IntN(5) == 0 {
		x = g.Affine(x, s.Floats(3, 0.5, 1), s.Floats(3, -0.2, 0.2))
	}
	x = s.Conv(g, x, 4+2*s.IntN(4), 1, graph.Square(size, 1<<s.IntN(3), size/2))
	for range 1 + s.IntN(5) {
		if x = s.layer(g, x); s.IntN(6) == 0 {
			g.Outputs = append(g.Outputs, g.Apply(graph.Flatten, x))
		}
	}
	if s.IntN(2) == 0 {
		x = s.Conv(g, x, 12, 1, graph.Whole(g.Shape(x)))
	}
	g.Outputs = append(g.Outputs, s.Conv(g, x, 8, 1, graph.Square(1, 1, 0)))
	return g
}

func (s Source) layer(g *graph.Graph, x int) int {
	c, point, near := g.Shape(x).C, graph.Square(1, 1, 0), graph.Square(3, 1, 1)
	switch s.IntN(11) {
	case 0:
		return g.ReLU(g.BatchNorm(x, s.Floats(c, 0.2, 2), s.Floats(c, 0, 1), s.Floats(c, -1, 0), s.Floats(c, 0.5, 2), 1e-5))
	case 1:
		return g.PReLU(x, s.Floats(c, -0.5, 1))
	case 2:
		return s.Conv(g, g.PReLU(s.Conv(g, x, c, 1, point), s.Floats(c, -0.5, 2)), c, c, near)
	case 3:
		return s.Conv(g, x, c, c, graph.Square(3, 1+s.IntN(2), 1))
	case 4:
		return g.ReLU(g.Apply(graph.Add, x, s.Conv(g, x, c, 1, near)))
	case 5:
		return g.Apply(graph.Concat, x, g.ReLU(s.Conv(g, x, c, c, near)))
	case 6:
		return g.Append(graph.Node{Op: graph.MaxPool, In: []int{g.ReLU(x)}, Window: graph.Square(3, 2, 1)})
	case 7:
		return g.Apply(graph.Mul, x, g.Apply(graph.Sigmoid, s.Conv(g, g.Apply(graph.Mean, x), c, 1, point)))
	case 8:
		return g.Apply(graph.Double, s.Conv(g, x, 8, 1, graph.Square(3, 2, 1)))
	case 9:
		return s.Conv(g, x, 8, 2, near)
	}
	return s.Conv(g, g.AveragePool(x, near), 10, 1, near)
}
