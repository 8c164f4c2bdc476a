package tflite

import (
	"math"
	"slices"

	"lintel/inference/convert/graph"
)

func (w *writer) conv(n graph.Node, in int, out tensor) int {
	source, y, x := w.graph.Shape(n.In[0]), n.Window.Y, n.Window.X
	filters, bias := w.parameters(n, in)
	if n.Groups == 1 && n.Window == graph.Whole(source) && !w.graph.Resizable {
		// Without two dimensions, GPU delegates silently compute something else.
		row := []int{1, source.Elements()}
		filters.shape, out.shape = []int{n.Shape.C, source.Elements()}, []int{1, n.Shape.C}
		product := w.emit(opDense, out, []int{w.reshape(in, row, row...), w.add(filters), w.add(bias)}, activation(n))
		return w.reshape(product, dims(n.Shape), dims(n.Shape)...)
	}
	in, padding := w.pad(in, n.Window)
	if n.Depthwise() && n.Precision != graph.Dynamic {
		const multiplier = 1
		filters.shape, filters.axis, filters.data = []int{1, y.Size, x.Size, n.Shape.C}, 3, channelsLast(filters.data, n.Shape.C, n.Window.Taps())
		return w.emit(opDepthwise, out, []int{in, w.add(filters), w.add(bias)}, padding, x.Stride, y.Stride, multiplier, activation(n))
	}
	filters.shape = []int{n.Shape.C, y.Size, x.Size, source.C / n.Groups}
	return w.emit(opConv, out, []int{in, w.add(filters), w.add(bias)}, padding, x.Stride, y.Stride, activation(n))
}

// channelsLast turns [channel][tap] into [tap][channel].
func channelsLast(data []byte, channels, taps int) []byte {
	size, turned := len(data)/channels/taps, make([]byte, len(data))
	for i := range channels * taps {
		copy(turned[(i%taps*channels+i/taps)*size:], data[i*size:][:size])
	}
	return turned
}

// parameters encodes a convolution's filters and bias in its precision.
func (w *writer) parameters(n graph.Node, in int) (filters, bias tensor) {
	bias = tensor{shape: []int{n.Shape.C}, data: littleEndian(n.Bias)}
	if n.Precision == graph.Float {
		return tensor{data: littleEndian(n.Weights)}, bias
	}
	filters = tensor{element: int8Element, data: make([]byte, 0, len(n.Weights))}
	var sums []int
	for channel, b := range n.Bias {
		step := weightStep(n.Filter(channel))
		if n.Precision == graph.Static {
			// A filter of nearly nothing must not push its bias out of int32.
			inputStep := w.tensors[in].scales[0]
			step = max(step, max(b, -b)/inputStep/(1<<30))
			bias.scales, sums = append(bias.scales, step*inputStep), append(sums, round(b/(step*inputStep)))
		}
		filters.scales = append(filters.scales, step)
		filters.data = append(filters.data, inSteps(n.Filter(channel), step, n.Run > 0)...)
	}
	if n.Precision == graph.Static {
		bias.element, bias.data = int32Element, int32s(sums)
	}
	return filters, bias
}

// inSteps rounds a filter to int8. To keep its sum, it rounds some close calls the other
// way: most inputs are positive, so an error in the sum is a bias in every output.
func inSteps(filter []float32, step float32, keepSum bool) []byte {
	const closeCall = 0.4
	lost := func(weight float32) float64 { return float64(weight/step) - float64(round(weight/step)) }
	var owed float64
	for _, weight := range filter {
		owed += lost(weight)
	}
	whole := make([]byte, len(filter))
	for i, weight := range filter {
		steps := round(weight / step)
		if way := math.Copysign(1, owed); keepSum && way*owed > 0.5 && way*lost(weight) > closeCall {
			steps, owed = steps+int(way), owed-way
		}
		whole[i] = byte(steps)
	}
	return whole
}

// weightStep is the scale of one int8 filter. Weights that were trained as
// int8 lie on a grid of a power of two, and on it they lose nothing.
func weightStep(filter []float32) float32 {
	const smallest = 1e-12
	step := max(slices.Max(filter)/127, -slices.Min(filter)/127, smallest)
	power := float32(math.Exp2(math.Ceil(math.Log2(float64(step)))))
	if slices.ContainsFunc(filter, func(w float32) bool { return float32(round(w/power))*power != w }) {
		return step
	}
	return power
}

// grid is the int8 scale and zero point that cover a range.
func grid(r graph.Range) (scale float32, zero int) {
	const narrowest = 1e-3
	scale = max(r.High-r.Low, narrowest) / 255
	return scale, round(-r.Low/scale) - 128
}

func round(v float32) int { return int(math.Round(float64(v))) }
