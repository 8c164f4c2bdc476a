package converttest

import (
	"math"
	"slices"

	"lintel/inference/convert/graph"
)

// Evaluate computes every node of g in the plainest way, as the standard
// against which the passes and the writer are held.
func Evaluate(g *graph.Graph, input []float32) [][]float32 {
	values := [][]float32{input}
	for _, n := range g.Nodes[1:] {
		out := make([]float32, n.Shape.Elements())
		for i := range out {
			if out[i] = element(g, values, n, i); n.ReLU {
				out[i] = max(0, out[i])
			}
		}
		values = append(values, out)
	}
	return values
}

// Outputs is Evaluate for the outputs alone, end to end.
func Outputs(g *graph.Graph, input []float32) (outputs []float32) {
	values := Evaluate(g, input)
	for _, node := range g.Outputs {
		outputs = append(outputs, values[node]...)
	}
	return outputs
}

func element(g *graph.Graph, values [][]float32, n graph.Node, i int) (result float32) {
	in, s := values[n.In[0]], g.Shape(n.In[0])
	place, c := i/n.Shape.C, i%n.Shape.C
	y, x := place/n.Shape.W, place%n.Shape.W
	switch n.Op {
	case graph.Conv:
		inputs := s.C / n.Groups
		first := c / (n.Shape.C / n.Groups) * inputs
		result = n.Bias[c]
		visit(n.Window, s, y, x, func(tap, at int) {
			for k, w := range n.Weights[(c*n.Window.Taps()+tap)*inputs:][:inputs] {
				result += w * in[at+first+k]
			}
		})
	case graph.MaxPool:
		result = -math.MaxFloat32
		visit(n.Window, s, y, x, func(_, at int) { result = max(result, in[at+c]) })
	case graph.Mean:
		visit(graph.Whole(s), s, 0, 0, func(_, at int) { result += in[at+c] / float32(s.H*s.W) })
	case graph.PReLU:
		result = max(0, in[i]) + n.Weights[c]*min(0, in[i])
	case graph.Add:
		result = in[i] + values[n.In[1]][i]
	case graph.Mul:
		result = in[i] * values[n.In[1]][i%len(values[n.In[1]])]
	case graph.Sigmoid:
		result = float32(1 / (1 + math.Exp(-float64(in[i]))))
	case graph.Concat:
		for _, part := range n.In {
			width := g.Shape(part).C
			if c < width {
				return values[part][place*width+c]
			}
			c -= width
		}
	case graph.Flatten:
		result = in[i]
	case graph.Double:
		result = in[(y/2*s.W+x/2)*s.C+c]
	}
	return result
}

// visit calls f for each tap of the window that lies inside the input.
func visit(w graph.Window, s graph.Shape, y, x int, f func(tap, at int)) {
	for tap := range w.Taps() {
		row, column := y*w.Y.Stride-w.Y.Before+tap/w.X.Size, x*w.X.Stride-w.X.Before+tap%w.X.Size
		if row >= 0 && row < s.H && column >= 0 && column < s.W {
			f(tap, (row*s.W+column)*s.C)
		}
	}
}

// Normalise is (pixel - mean) * scale, with red first if rgb is set.
func Normalise(pixels []byte, mean [3]float32, scale float32, rgb bool) []float32 {
	values := make([]float32, len(pixels))
	for i, p := range pixels {
		values[i] = (float32(p) - mean[i%3]) * scale
	}
	for pixel := range slices.Chunk(values, 3) {
		if rgb {
			slices.Reverse(pixel)
		}
	}
	return values
}

// Distance is the length of got - want over the length of want, or over one
// if that is more. It is infinite if the two cannot be compared.
func Distance(want, got []float32) float64 {
	if len(want) != len(got) {
		return math.Inf(1)
	}
	var difference, length float64
	for i, w := range want {
		difference, length = difference+float64((got[i]-w)*(got[i]-w)), length+float64(w*w)
	}
	if math.IsNaN(difference) {
		return math.Inf(1)
	}
	return math.Sqrt(difference / max(1, length))
}
