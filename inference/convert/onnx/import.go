package onnx

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lintel/inference/convert/graph"
)

// view is how ONNX sees a node. Reshaping and transposing change only this,
// and no data moves.
type view int

const (
	planes       view = iota // [1, C, H, W]
	flat                     // [1, C*H*W]
	channelsLast             // any shape, in the graph's own order
)

type value struct {
	node int
	view view
}

// importer builds a graph one operator at a time. Faults go to the graph's Err.
type importer struct {
	*graph.Graph
	values    map[string]value
	constants map[string]Tensor
}

// Graph translates the model. Outputs with rows and columns come out channels-last.
func (m *Model) Graph() (*graph.Graph, error) {
	if err := m.checkOperators(); err != nil {
		return nil, err
	}
	if m.Width == 0 || m.Height == 0 {
		return nil, errors.New("the network does not name its input's size; export it with a fixed width and height")
	}
	im := importer{
		Graph:     graph.New(graph.Shape{H: m.Height, W: m.Width, C: 3}),
		values:    map[string]value{m.Input: {}},
		constants: map[string]Tensor{},
	}
	maps.Copy(im.constants, m.Constants)
	for _, o := range m.Operators {
		if t, ok := im.fold(o); ok {
			im.constants[o.Output] = t
		} else if translate := translator(o.Type); translate != nil {
			im.values[o.Output] = translate(im, o)
		} else {
			im.refuse("it is supported on constants only")
		}
		if im.Err != nil {
			return nil, fmt.Errorf("operator %s (%q): %w", o.Type, o.Output, im.Err)
		}
	}
	for _, name := range m.Outputs {
		v, ok := im.values[name]
		if !ok || v.view == flat && !im.Shape(v.node).Vector() {
			return nil, fmt.Errorf("output %q is missing, or is a flattened feature map", name)
		}
		im.Outputs = append(im.Outputs, v.node)
	}
	if len(im.Outputs) == 0 {
		return nil, errors.New("the network has no output")
	}
	return im.Graph, im.Err
}

// checkOperators names all that are missing at once, to spare a round of exports.
func (m *Model) checkOperators() error {
	var missing []string
	for _, o := range m.Operators {
		if translator(o.Type) == nil && !slices.Contains([]string{"Constant", "Shape", "Gather", "Unsqueeze"}, o.Type) {
			missing = append(missing, fmt.Sprintf("%q", o.Type))
		}
	}
	if missing == nil {
		return nil
	}
	slices.Sort(missing)
	return fmt.Errorf("the network uses operators that Lintel cannot convert: %s", strings.Join(slices.Compact(missing), ", "))
}

func (im importer) refuse(format string, args ...any) value {
	im.Fail(fmt.Errorf(format, args...))
	return value{}
}

func (o Operator) input(i int) string {
	if i >= len(o.Inputs) {
		return ""
	}
	return o.Inputs[i]
}

// value is an operator's i-th input, in whatever view it has.
func (im importer) value(o Operator, i int) value {
	v, ok := im.values[o.input(i)]
	if !ok {
		return im.refuse("input %d must be computed from the picture by an earlier operator", i)
	}
	return v
}

// channels is an input whose second dimension is the graph's channels.
func (im importer) channels(o Operator, i int) value {
	v := im.value(o, i)
	if v.view == channelsLast || v.view == flat && !im.Shape(v.node).Vector() {
		return im.refuse("it cannot follow a reshaped or transposed feature map")
	}
	return v
}

func (im importer) constant(o Operator, i int) Tensor {
	t, ok := im.constants[o.input(i)]
	if !ok {
		im.refuse("input %d must be a constant", i)
	}
	return t
}

// perChannel broadcasts a constant input over the channels of v.
func (im importer) perChannel(o Operator, i int, v value) []float32 {
	t := im.constant(o, i)
	if len(t.Data) == 1 {
		return im.PerChannel(v.node, t.Data[0])
	}
	axis := len(t.Dims) - 1
	if v.view == planes {
		axis -= 2
	}
	if c := im.Shape(v.node).C; len(t.Data) != c || axis < 0 || t.Dims[axis] != c {
		im.refuse("a constant of shape %v is not one value for each of %d channels", t.Dims, c)
	}
	return slices.Clone(t.Data)
}

// fold computes the operators with which exporters reshape constants and work out shapes.
func (im importer) fold(o Operator) (Tensor, bool) {
	first, constant := im.constants[o.input(0)]
	switch {
	case o.Type == "Constant":
		t := o.Attributes["value"].Tensor
		im.Fail(t.Check())
		return t, true
	case o.Type == "Shape":
		v := im.channels(o, 0)
		s := im.Shape(v.node)
		dims := []float32{1, float32(s.C), float32(s.H), float32(s.W)}
		if v.view == flat {
			dims = dims[:2]
		}
		return Tensor{[]int{len(dims)}, dims}, true
	case !constant:
		return Tensor{}, false
	case o.Type == "Identity":
		return first, true
	case o.Type == "Unsqueeze":
		return im.unsqueezed(o, first), true
	case o.Type == "Reshape":
		t := Tensor{resolve(im.constant(o, 1).Data, first.Dims, len(first.Data)), first.Data}
		im.Fail(t.Check())
		return t, true
	case o.Type == "Gather" && len(first.Dims) == 1:
		index := im.constant(o, 1)
		if len(index.Data) == 1 && index.Data[0] >= 0 && index.Data[0] < float32(len(first.Data)) {
			return Tensor{index.Dims, first.Data[int(index.Data[0]):][:1]}, true
		}
	case o.Type == "Concat" && len(first.Dims) == 1:
		var data []float32
		for i := range o.Inputs {
			data = append(data, im.constant(o, i).Data...)
		}
		return Tensor{[]int{len(data)}, data}, true
	}
	return Tensor{}, false
}

func (im importer) unsqueezed(o Operator, t Tensor) Tensor {
	dims := slices.Clone(t.Dims)
	for _, axis := range slices.Sorted(slices.Values(im.axes(o))) {
		if axis < 0 || axis > len(dims) {
			im.refuse("axis %d is not supported", axis)
			break
		}
		dims = slices.Insert(dims, axis, 1)
	}
	return Tensor{dims, t.Data}
}

// axes are an attribute in older operator sets and an input in newer ones.
func (im importer) axes(o Operator) []int {
	axes := slices.Clone(o.ints("axes"))
	for _, axis := range im.constants[o.input(1)].Data {
		axes = append(axes, int(axis))
	}
	return axes
}

// resolve fills in a Reshape's target, where 0 copies a dimension and -1 takes the rest.
func resolve(target []float32, from []int, elements int) []int {
	dims, known := make([]int, len(target)), 1
	for i, d := range target {
		if dims[i] = int(d); d == 0 && i < len(from) {
			dims[i] = from[i]
		}
		known *= max(1, dims[i])
	}
	if rest := slices.Index(dims, -1); rest >= 0 && known > 0 {
		dims[rest] = elements / known
	}
	return dims
}
