package onnx

import (
	"slices"
	"strings"

	"lintel/inference/convert/graph"
)

// translator returns nil for an operator that is not supported.
func translator(operator string) func(importer, Operator) value {
	switch operator {
	case "Identity", "Dropout":
		return func(im importer, o Operator) value { return im.value(o, 0) }
	case "Relu", "Sigmoid", "PRelu", "LeakyRelu", "Clip", "HardSigmoid", "HardSwish":
		return importer.activation
	case "Conv":
		return importer.conv
	case "Gemm", "MatMul":
		return importer.dense
	case "BatchNormalization":
		return importer.batchNorm
	case "Add", "Sub", "Mul", "Div":
		return importer.arithmetic
	case "MaxPool", "AveragePool", "GlobalAveragePool":
		return importer.pool
	case "Concat":
		return importer.concat
	case "Resize":
		return importer.resize
	case "Flatten", "Reshape":
		return importer.reshape
	case "Transpose":
		return importer.transpose
	}
	return nil
}

func (im importer) activation(o Operator) value {
	v := im.value(o, 0)
	switch o.Type {
	case "Relu":
		v.node = im.ReLU(v.node)
	case "Sigmoid":
		v.node = im.Apply(graph.Sigmoid, v.node)
	case "Clip":
		v.node = im.Clip(v.node, im.bound(o, 1, "min"), im.bound(o, 2, "max"))
	case "HardSigmoid":
		v.node = im.HardSigmoid(v.node, o.float("alpha", 0.2), o.float("beta", 0.5))
	case "HardSwish":
		v.node = im.HardSwish(v.node)
	case "LeakyRelu":
		v.node = im.PReLU(v.node, im.PerChannel(v.node, o.float("alpha", 0.01)))
	default:
		v.node = im.PReLU(v.node, im.perChannel(o, 1, im.channels(o, 0)))
	}
	return v
}

// bound is a limit of Clip: an attribute in older operator sets and an input in newer ones.
func (im importer) bound(o Operator, input int, attribute string) float32 {
	const largest = 1000 // Beyond it, Clip's two ReLUs would lose precision.
	limit := o.float(attribute, largest+1)
	if t := im.constants[o.input(input)]; len(t.Data) == 1 {
		limit = t.Data[0]
	}
	if max(limit, -limit) > largest {
		im.refuse("it needs a constant %s of at most %d in size", attribute, largest)
	}
	return limit
}

func (im importer) window(o Operator, size []int) graph.Window {
	strides, pads := o.ints("strides", 1, 1), o.ints("pads", 0, 0, 0, 0)
	switch auto := o.Attributes["auto_pad"].Text; {
	case len(size) != 2 || len(strides) != 2 || len(pads) != 4:
		im.refuse("only windows of two dimensions are supported")
	case !slices.Equal(o.ints("dilations", 1, 1), []int{1, 1}):
		im.refuse("dilations are not supported")
	case strings.HasPrefix(auto, "SAME") || o.int("ceil_mode", 0) != 0:
		im.refuse("auto_pad and ceil_mode are not supported; export explicit pads")
	default:
		return graph.Window{
			Y: graph.Axis{Size: size[0], Stride: strides[0], Before: pads[0], After: pads[2]},
			X: graph.Axis{Size: size[1], Stride: strides[1], Before: pads[1], After: pads[3]},
		}
	}
	return graph.Window{}
}

func (im importer) bias(o Operator, outputs int) []float32 {
	if o.input(2) == "" {
		return make([]float32, outputs)
	}
	return slices.Clone(im.constant(o, 2).Data)
}

func (im importer) conv(o Operator) value {
	in, w := im.channels(o, 0), im.constant(o, 1)
	if len(w.Dims) != 4 || len(w.Data) == 0 {
		return im.refuse("its weights have shape %v", w.Dims)
	}
	return value{node: im.Convolve(in.node, im.window(o, w.Dims[2:]), o.int("group", 1), w.Data, im.bias(o, w.Dims[0]))}
}

func (im importer) dense(o Operator) value {
	in, w := im.value(o, 0), im.constant(o, 1)
	if in.view != flat || len(w.Dims) != 2 || len(w.Data) == 0 || o.int("transA", 0) != 0 || o.float("alpha", 1) != 1 || o.float("beta", 1) != 1 {
		return im.refuse("only the plain product of a flattened input and a constant matrix is supported")
	}
	if o.int("transB", 0) == 0 {
		w = transposed(w)
	}
	return value{im.Dense(in.node, w.Data, im.bias(o, w.Dims[0])), flat}
}

func transposed(t Tensor) Tensor {
	rows, columns := t.Dims[0], t.Dims[1]
	data := make([]float32, len(t.Data))
	for i, v := range t.Data {
		data[i%columns*rows+i/columns] = v
	}
	return Tensor{[]int{columns, rows}, data}
}

func (im importer) batchNorm(o Operator) value {
	v := im.channels(o, 0)
	parameter := func(i int) []float32 { return im.constant(o, i).Data }
	v.node = im.BatchNorm(v.node, parameter(1), parameter(2), parameter(3), parameter(4), o.float("epsilon", 1e-5))
	return v
}

func (im importer) arithmetic(o Operator) value {
	commutes := o.Type == "Add" || o.Type == "Mul"
	if _, constant := im.constants[o.input(0)]; constant && commutes {
		o.Inputs = []string{o.input(1), o.input(0)}
	}
	a := im.channels(o, 0)
	if _, constant := im.constants[o.input(1)]; constant || !commutes {
		return im.withConstant(o, a)
	}
	b := im.channels(o, 1)
	switch {
	case a.view != b.view:
		return im.refuse("its inputs differ in rank")
	case o.Type == "Add":
		return value{im.Apply(graph.Add, a.node, b.node), a.view}
	case im.Shape(a.node).Vector():
		a, b = b, a
	}
	return value{im.Apply(graph.Mul, a.node, b.node), a.view}
}

func (im importer) withConstant(o Operator, v value) value {
	operand := im.perChannel(o, 1, v)
	for c, x := range operand {
		switch o.Type {
		case "Sub":
			operand[c] = -x
		case "Div":
			operand[c] = 1 / x
		}
	}
	if o.Type == "Add" || o.Type == "Sub" {
		return value{im.Affine(v.node, im.PerChannel(v.node, 1), operand), v.view}
	}
	return value{im.Affine(v.node, operand, im.PerChannel(v.node, 0)), v.view}
}

func (im importer) pool(o Operator) value {
	in := im.channels(o, 0).node
	if o.Type == "GlobalAveragePool" {
		return value{node: im.Apply(graph.Mean, in)}
	}
	window, s := im.window(o, o.ints("kernel_shape")), im.Shape(in)
	padded := slices.Max(o.ints("pads", 0)) > 0
	switch {
	case o.Type == "MaxPool":
		return value{node: im.Append(graph.Node{Op: graph.MaxPool, In: []int{in}, Window: window})}
	case !padded && window.Y.Size == s.H && window.X.Size == s.W:
		return value{node: im.Apply(graph.Mean, in)}
	case padded && o.int("count_include_pad", 0) == 0:
		return im.refuse("an average that leaves out its padding is not supported")
	}
	return value{node: im.AveragePool(in, window)}
}

func (im importer) concat(o Operator) value {
	if o.int("axis", 0) != 1 {
		return im.refuse("only joining channels is supported")
	}
	var in []int
	for i := range o.Inputs {
		in = append(in, im.channels(o, i).node)
	}
	return value{im.Apply(graph.Concat, in...), im.value(o, 0).view}
}

func (im importer) resize(o Operator) value {
	in := im.channels(o, 0).node
	s, target := im.Shape(in), im.constant(o, max(1, len(o.Inputs)-1)).Data
	doubles := slices.Equal(target, []float32{1, 1, 2, 2}) && len(o.Inputs) < 4 ||
		slices.Equal(target, []float32{1, float32(s.C), float32(2 * s.H), float32(2 * s.W)})
	// These are the two ways to ask for plain repetition.
	sampling := o.Attributes["coordinate_transformation_mode"].Text + " " + o.Attributes["nearest_mode"].Text
	repeats := slices.Contains([]string{" ", "half_pixel round_prefer_floor", "asymmetric floor"}, sampling)
	if mode := o.Attributes["mode"].Text; !doubles || !repeats || mode != "" && mode != "nearest" {
		return im.refuse("only doubling by the nearest neighbour is supported")
	}
	return value{node: im.Apply(graph.Double, in)}
}

func (im importer) reshape(o Operator) value {
	v := im.value(o, 0)
	if v.view == channelsLast {
		return v
	}
	s := im.Shape(v.node)
	dims := []int{o.int("axis", 1), s.Elements()} // A Flatten passes only at axis 1.
	if o.Type == "Reshape" {
		dims = resolve(im.constant(o, 1).Data, []int{1, s.C, s.H, s.W}, s.Elements())
	}
	switch {
	case slices.Equal(dims, []int{1, s.Elements()}):
		return value{v.node, flat}
	case slices.Equal(dims, []int{1, s.C, s.H, s.W}):
		return value{v.node, planes}
	}
	return im.refuse("only flattening is supported")
}

func (im importer) transpose(o Operator) value {
	v := im.value(o, 0)
	// The batch is one, so its place does not matter.
	order := slices.DeleteFunc(slices.Clone(o.ints("perm")), func(axis int) bool { return axis == 0 })
	if v.view != planes || !slices.Equal(order, []int{2, 3, 1}) {
		return im.refuse("only moving the channels last is supported")
	}
	return value{v.node, channelsLast}
}
