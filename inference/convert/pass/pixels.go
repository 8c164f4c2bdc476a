package pass

import (
	"math"
	"slices"

	"lintel/inference/convert/graph"
)

// Colours multiplies the input by scale and, if swap is set, exchanges its
// first and third channels. Afterwards only plain convolutions read the input.
func Colours(g *graph.Graph, scale float32, swap bool) *graph.Graph {
	if slices.ContainsFunc(g.Readers()[0], func(i int) bool { return i < 0 || g.Nodes[i].Op != graph.Conv || g.Nodes[i].Groups > 1 }) {
		g = afterInput(g, func(out *graph.Graph) int {
			return out.Convolve(0, graph.Square(1, 1, 0), 1, []float32{1, 0, 0, 0, 1, 0, 0, 0, 1}, make([]float32, 3))
		})
	}
	g = g.Clone()
	for _, i := range g.Readers()[0] {
		for pixel := range slices.Chunk(g.Nodes[i].Weights, 3) {
			if swap {
				slices.Reverse(pixel)
			}
			multiply(pixel, scale)
		}
	}
	return g
}

// GroupColumns regards each stride of the first convolution as one wide
// pixel. The bytes stay where they are, but the kernel then has few, long
// taps, which suits vector units far better than many taps of three values.
func GroupColumns(g *graph.Graph) *graph.Graph {
	const worthwhile = 4
	in, readers := g.Shape(0), g.Readers()[0]
	if len(readers) != 1 || readers[0] < 0 {
		return g
	}
	first := g.Nodes[readers[0]]
	x, group := first.Window.X, first.Window.X.Stride
	if first.Op != graph.Conv || first.Groups > 1 || group < worthwhile || in.W%group != 0 {
		return g
	}
	before := (x.Before + group - 1) / group
	lead := before*group - x.Before // zero weights ahead of the real ones
	size := (lead + x.Size + group - 1) / group
	after := first.Shape.W - 1 + size - before - in.W/group
	if after < 0 {
		return g
	}
	return g.Rewrite(graph.Shape{H: in.H, W: in.W / group, C: in.C * group}, func(out *graph.Graph, i int, n graph.Node) int {
		if i == readers[0] {
			n.Window.X, n.Weights = graph.Axis{Size: size, Stride: 1, Before: before, After: after}, nil
			for row := range slices.Chunk(first.Weights, x.Size*in.C) {
				wide := make([]float32, size*group*in.C)
				copy(wide[lead*in.C:], row)
				n.Weights = append(n.Weights, wide...)
			}
		}
		return graph.Keep(out, i, n)
	})
}

// Subtract takes mean from every pixel, in a layer of its own.
func Subtract(g *graph.Graph, mean [3]float32) *graph.Graph {
	if mean == [3]float32{} {
		return g
	}
	return afterInput(g, func(out *graph.Graph) int {
		return out.Affine(0, out.PerChannel(0, 1), slices.Repeat([]float32{-mean[0], -mean[1], -mean[2]}, out.Shape(0).C/3))
	})
}

// SubtractInBias takes mean from every pixel at no cost, after Colours. The
// price is that the picture is padded with the grey nearest to the mean
// instead of the mean itself.
func SubtractInBias(g *graph.Graph, mean [3]float32) *graph.Graph {
	g = g.Clone()
	g.Zero = uint8(math.Round(float64(mean[0]+mean[1]+mean[2]) / 3))
	for _, i := range g.Readers()[0] {
		n := g.Nodes[i]
		for channel := range n.Bias {
			for k, w := range n.Filter(channel) {
				n.Bias[channel] += w * (float32(g.Zero) - mean[k%3])
			}
		}
	}
	return g
}

func afterInput(g *graph.Graph, layer func(*graph.Graph) int) *graph.Graph {
	return g.Rewrite(g.Shape(0), func(out *graph.Graph, i int, n graph.Node) int {
		if i == 0 {
			return layer(out)
		}
		return out.Append(n)
	})
}

func multiply(values []float32, factor float32) {
	for i := range values {
		values[i] *= factor
	}
}
