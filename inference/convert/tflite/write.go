// Package tflite reads TFLite models, and writes a graph as one that XNNPACK
// takes whole. That model's input is bytes (less 128, as int8, if its input node is Static),
// and its outputs are float32.
package tflite

import (
	"errors"
	"slices"

	"lintel/inference/convert/graph"
)

// Write encodes g, each node in its own precision.
func Write(g *graph.Graph) ([]byte, error) {
	if g.Err != nil {
		return nil, g.Err
	}
	w := writer{graph: g, results: map[result]int{}}
	input := tensor{shape: dims(g.Shape(0)), element: uint8Element, scales: []float32{1}, zero: int(g.Zero)}
	if g.Nodes[0].Precision == graph.Static {
		input.element, input.zero = int8Element, input.zero-128
	}
	w.results[w.made(0)] = w.add(input)
	for i, n := range g.Nodes[1:] {
		r := w.made(i + 1)
		w.results[r] = w.node(r, n)
	}
	for _, output := range g.Outputs {
		w.outputs = append(w.outputs, w.read(result{node: output}))
	}
	if w.err != nil {
		return nil, w.err
	}
	return w.encode(), nil
}

// result is a node's output, as int8 or as float.
type result struct {
	node      int
	quantised bool
	// run, unless zero, lays the floats out as a batch of rows of that many places.
	run int
}

type writer struct {
	file
	graph   *graph.Graph
	results map[result]int
	err     error
}

// made is the form in which a node gives its output. The input is always bytes.
func (w *writer) made(node int) result {
	n := w.graph.Nodes[node]
	return result{node, n.Op == graph.Input || n.Precision == graph.Static, n.Run}
}

func dims(s graph.Shape) []int { return []int{1, s.H, s.W, s.C} }

func (w *writer) add(t tensor) int {
	w.tensors = append(w.tensors, t)
	return len(w.tensors) - 1
}

func (w *writer) emit(op builtin, out tensor, inputs []int, settings ...int) int {
	output := w.add(out)
	w.operators = append(w.operators, operator{op, inputs, output, settings})
	return output
}

func (w *writer) floats(values []float32, shape ...int) int {
	return w.add(tensor{shape: shape, data: littleEndian(values)})
}

func (w *writer) ints(values []int, shape ...int) int {
	return w.add(tensor{shape: shape, element: int32Element, data: int32s(values)})
}

// describe is the tensor that holds a result.
func (w *writer) describe(r result) tensor {
	n := w.graph.Nodes[r.node]
	t := tensor{shape: dims(n.Shape)}
	if r.run > 0 {
		t.shape = []int{n.Shape.H * n.Shape.W / r.run, 1, r.run, n.Shape.C}
	}
	if r.quantised {
		scale, zero := grid(n.Span)
		t.element, t.scales, t.zero = int8Element, []float32{scale}, zero
	}
	return t
}

// read returns a node's output in the wanted form, converting it at most once.
func (w *writer) read(wanted result) int {
	if _, ok := w.results[wanted]; !ok {
		w.results[wanted] = w.convert(wanted)
	}
	return w.results[wanted]
}

// convert takes the last step from one form to another. All go by way of plain floats.
func (w *writer) convert(wanted result) int {
	from, out := result{node: wanted.node}, w.describe(wanted)
	if from == wanted {
		from = w.made(wanted.node)
	}
	switch {
	case from.quantised:
		return w.emit(opDequantize, out, []int{w.read(from)})
	case wanted.quantised:
		return w.emit(opQuantize, out, []int{w.read(from)})
	}
	return w.reshape(w.read(from), out.shape, out.shape...)
}

func (w *writer) node(r result, n graph.Node) int {
	out := w.describe(r)
	var in []int
	for _, node := range n.In {
		in = append(in, w.read(result{node, r.quantised, r.run}))
	}
	switch n.Op {
	case graph.Conv:
		if r.run > 0 {
			// Down a single row, the stride changes nothing. Without it XNNPACK takes the layer
			// for a dense one, and scales each place; with it, each member of the batch.
			n.Window.Y.Stride = 2
		}
		return w.conv(n, in[0], out)
	case graph.PReLU:
		places := max(1, r.run)
		return w.emit(opPReLU, out, append(in, w.floats(slices.Repeat(n.Weights, places), 1, places, n.Shape.C)))
	case graph.Add:
		return w.emit(opAdd, out, in, activation(n))
	case graph.Mul:
		return w.emit(opMul, out, in)
	case graph.Sigmoid:
		return w.emit(opLogistic, out, in)
	case graph.MaxPool:
		padded, padding := w.pad(in[0], n.Window)
		if padded != in[0] && !w.neverNegative(n.In[0]) {
			w.err = errors.New("a MaxPool with this padding is supported only after a ReLU")
		}
		return w.emit(opMaxPool, out, []int{padded}, padding, n.Window.X.Stride, n.Window.Y.Stride, n.Window.X.Size, n.Window.Y.Size)
	case graph.Mean:
		const keepDims = 1
		return w.emit(opMean, out, append(in, w.ints([]int{1, 2}, 2)), keepDims)
	case graph.Concat:
		const channelAxis = 3
		return w.emit(opConcatenation, out, in, channelAxis)
	case graph.Flatten:
		return w.reshape(in[0], out.shape, 1, 1, 1, -1)
	default:
		return w.double(in[0], n.Shape)
	}
}

func activation(n graph.Node) int {
	if n.ReLU {
		return 1
	}
	return 0
}

func (w *writer) neverNegative(node int) bool {
	n := w.graph.Nodes[node]
	if n.Op == graph.Concat || n.Op == graph.MaxPool {
		return !slices.ContainsFunc(n.In, func(in int) bool { return !w.neverNegative(in) })
	}
	return n.ReLU
}

// like is a tensor of another's type, with a new shape.
func (w *writer) like(other int, shape ...int) tensor {
	t := w.tensors[other]
	t.shape = shape
	return t
}

// reshape gives in the target shape, in which -1 lets one dimension follow the input's size.
func (w *writer) reshape(in int, shape []int, target ...int) int {
	return w.emit(opReshape, w.like(in, shape...), []int{in, w.ints(target, len(target))})
}

// double spreads four copies of each place over a square, because XNNPACK does
// not take TFLite's operator for it.
func (w *writer) double(in int, out graph.Shape) int {
	const channelAxis, side = 3, 2
	copies := w.emit(opConcatenation, w.like(in, 1, out.H/2, out.W/2, 4*out.C), []int{in, in, in, in}, channelAxis)
	return w.emit(opDepthToSpace, w.like(in, dims(out)...), []int{copies}, side)
}

// pad returns the tensor and the padding mode that realise a window's padding.
func (w *writer) pad(in int, window graph.Window) (padded, mode int) {
	shape, y, x := w.tensors[in].shape, window.Y, window.X
	switch {
	case y.Before+y.After+x.Before+x.After == 0:
		return in, paddingValid
	case w.same(y, shape[1]) && w.same(x, shape[2]):
		return in, paddingSame
	}
	out := w.like(in, 1, y.Before+shape[1]+y.After, x.Before+shape[2]+x.After, shape[3])
	return w.emit(opPad, out, []int{in, w.ints([]int{0, 0, y.Before, y.After, x.Before, x.After, 0, 0}, 4, 2)}), paddingValid
}

// same reports whether TFLite's SAME padding puts the window in the same places.
func (w *writer) same(a graph.Axis, length int) bool {
	if w.graph.Resizable && a.Stride > 1 {
		return false // It would depend on the size.
	}
	steps := (length + a.Stride - 1) / a.Stride
	return steps == a.Steps(length) && a.Before == max(0, (steps-1)*a.Stride+a.Size-length)/2
}
