package graph

import (
	"errors"
	"math"
	"slices"
)

// Convolve appends a convolution whose weights lie as PyTorch and ONNX keep
// them: [output][input of its group][row][column].
func (g *Graph) Convolve(in int, window Window, groups int, weights, bias []float32) int {
	node := g.Append(Node{Op: Conv, In: []int{in}, Window: window, Groups: groups, Weights: slices.Clone(weights), Bias: bias})
	if g.Err != nil {
		return 0
	}
	taps, size := window.Taps(), len(weights)/len(bias)
	for channel := range bias {
		filter := g.Nodes[node].Filter(channel)
		for i, w := range weights[channel*size:][:size] {
			filter[i%taps*(size/taps)+i/taps] = w
		}
	}
	return node
}

// Dense appends a fully connected layer over the whole of in. The weights of
// each output lie as [channel][row][column].
func (g *Graph) Dense(in int, weights, bias []float32) int {
	return g.Convolve(in, Whole(g.Shape(in)), 1, weights, bias)
}

// Affine appends scale*x + shift, with one of each for every channel.
func (g *Graph) Affine(in int, scale, shift []float32) int {
	return g.Convolve(in, Square(1, 1, 0), g.Shape(in).C, scale, shift)
}

// ReLU appends max(0, x).
func (g *Graph) ReLU(in int) int {
	node := g.Linear(in, 1, 0)
	g.Nodes[node].ReLU = g.Err == nil
	return node
}

// PReLU appends x where it is positive and slope*x elsewhere.
func (g *Graph) PReLU(in int, slopes []float32) int {
	return g.Append(Node{Op: PReLU, In: []int{in}, Weights: slopes})
}

// BatchNorm appends a trained batch normalisation.
func (g *Graph) BatchNorm(in int, gain, bias, mean, variance []float32, epsilon float32) int {
	if len(bias) != len(gain) || len(mean) != len(gain) || len(variance) != len(gain) {
		g.Fail(errors.New("a batch normalisation's parameters differ in length"))
		return 0
	}
	scale, shift := make([]float32, len(gain)), make([]float32, len(gain))
	for c := range gain {
		scale[c] = gain[c] / float32(math.Sqrt(float64(variance[c]+epsilon)))
		shift[c] = bias[c] - mean[c]*scale[c]
	}
	return g.Affine(in, scale, shift)
}

// AveragePool appends an average in which the padding counts.
func (g *Graph) AveragePool(in int, window Window) int {
	s := g.Shape(in)
	if window.Y.Steps(s.H) == 0 || window.X.Steps(s.W) == 0 || window.Taps() > maxElements/s.C {
		g.Fail(errors.New("an average pool's window does not fit its input"))
		return 0
	}
	weights := slices.Repeat([]float32{1 / float32(window.Taps())}, s.C*window.Taps())
	return g.Convolve(in, window, s.C, weights, g.PerChannel(in, 0))
}

// PerChannel repeats value once for each channel of a node.
func (g *Graph) PerChannel(node int, value float32) []float32 {
	return slices.Repeat([]float32{value}, g.Shape(node).C)
}

// Clip appends x held between low and high, as two ReLUs.
func (g *Graph) Clip(in int, low, high float32) int {
	above := g.ReLU(g.Linear(in, 1, -low))
	return g.Linear(g.ReLU(g.Linear(above, -1, high-low)), -1, high)
}

// HardSigmoid appends slope*x + shift, held between 0 and 1.
func (g *Graph) HardSigmoid(in int, slope, shift float32) int {
	return g.Clip(g.Linear(in, slope, shift), 0, 1)
}

// HardSwish appends x times its hard sigmoid.
func (g *Graph) HardSwish(in int) int { return g.Apply(Mul, in, g.HardSigmoid(in, 1.0/6, 0.5)) }

// Linear is Affine with one scale and shift for all channels.
func (g *Graph) Linear(in int, scale, shift float32) int {
	return g.Affine(in, g.PerChannel(in, scale), g.PerChannel(in, shift))
}

// Moved counts the values that the layers of one run read and write, weights apart.
func (g *Graph) Moved() (values int) {
	for _, n := range g.Nodes {
		values += n.Shape.Elements()
		for _, in := range n.In {
			values += g.Shape(in).Elements()
		}
	}
	return values
}

// Cost counts the parameters, and the floating-point operations of one run:
// two for each product in a convolution.
func (g *Graph) Cost() (parameters, flops int) {
	for _, n := range g.Nodes {
		parameters += len(n.Weights) + len(n.Bias)
		if n.Op == Conv {
			flops += 2 * len(n.Weights) * n.Shape.H * n.Shape.W
		}
	}
	return parameters, flops
}
