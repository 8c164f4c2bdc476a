package tflite

import (
	"slices"
	"strconv"
	"strings"

	"lintel/inference/convert/flat"
	"lintel/inference/convert/graph"
)

// operatorNames are schema.fbs's BuiltinOperator, in order, as far as picture networks use them.
const operatorNames = `ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP FLOOR FULLY_CONNECTED
HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU
RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS
SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE
MEAN SUB DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT
LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG
PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE TILE
EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN
FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN
FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE
MIRROR_PAD ABS SPLIT_V UNIQUE CEIL REVERSE_V2 ADD_N GATHER_ND COS WHERE
RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE
NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM BATCH_MATMUL`

func operatorName(code byte) string {
	if names := strings.Fields(operatorNames); int(code) < len(names) {
		return names[code]
	}
	return "builtin " + strconv.Itoa(int(code))
}

// translator returns nil for an operator that is not supported.
func translator(code byte) func(reader, step) value {
	switch operatorName(code) {
	case "QUANTIZE", "DEQUANTIZE":
		return func(r reader, s step) value { return r.values[s.inputs[0]] }
	case "L2_NORMALIZATION":
		return func(r reader, s step) value { return value{node: r.node(s.inputs[0]), last: true} }
	case "RELU", "RELU6", "LOGISTIC", "PRELU", "LEAKY_RELU", "HARD_SWISH":
		return reader.activation
	case "CONV_2D", "DEPTHWISE_CONV_2D":
		return reader.conv
	case "FULLY_CONNECTED":
		return reader.dense
	case "ADD", "SUB", "MUL":
		return reader.arithmetic
	case "MAX_POOL_2D", "AVERAGE_POOL_2D":
		return reader.pool
	case "MEAN":
		return reader.mean
	case "PAD":
		return reader.pad
	case "CONCATENATION":
		return reader.concat
	case "RESHAPE", "SQUEEZE":
		return reader.reshape
	}
	return nil
}

// fused applies the activation that an operator's options name.
func (r reader) fused(node, activation int) value {
	switch activation {
	case 0:
		return value{node: node}
	case 1:
		return value{node: r.ReLU(node)}
	case 3:
		return value{node: r.Clip(node, 0, 6)}
	}
	return r.refuse("of the fused activations, only RELU and RELU6 are supported")
}

func (r reader) activation(s step) value {
	in := r.node(s.inputs[0])
	switch operatorName(s.code) {
	case "RELU":
		return value{node: r.ReLU(in)}
	case "RELU6":
		return value{node: r.Clip(in, 0, 6)}
	case "LOGISTIC":
		if n := r.Nodes[in]; n.Op == graph.Flatten { // Calibration needs channels that do not follow the input's size.
			return value{node: r.Apply(graph.Flatten, r.Apply(graph.Sigmoid, n.In[0]))}
		}
		return value{node: r.Apply(graph.Sigmoid, in)}
	case "HARD_SWISH":
		return value{node: r.HardSwish(in)}
	case "LEAKY_RELU":
		return value{node: r.PReLU(in, r.PerChannel(in, flat.Scalar[float32](s.options, 0)))}
	}
	return value{node: r.PReLU(in, r.perChannel(s.inputs[1], in))}
}

// perChannel broadcasts a constant over the channels of a node.
func (r reader) perChannel(tensor, node int) []float32 {
	values, dims := r.constant(tensor), r.dims(tensor)
	if len(values) == 1 {
		return r.PerChannel(node, values[0])
	}
	if c := r.Shape(node).C; len(values) != c || dims[len(dims)-1] != c {
		r.refuse("a constant of shape %v is not one value for each of %d channels", dims, c)
	}
	return values
}

// window reads the padding and strides, with which the options of convolutions and pools begin.
func (r reader) window(s step, in value, height, width int) graph.Window {
	axis := func(a graph.Axis, size, stride, length int) graph.Axis {
		if a.Size, a.Stride = size, stride; s.byte(0) == paddingSame {
			length += a.Before + a.After
			room := max(0, (length-1)/stride*stride+size-length)
			a.Before, a.After = a.Before+room/2, a.After+room-room/2
		}
		return a
	}
	shape := r.Shape(in.node)
	return graph.Window{Y: axis(in.pad.Y, height, s.int(2), shape.H), X: axis(in.pad.X, width, s.int(1), shape.W)}
}

func (r reader) bias(s step, outputs int) []float32 {
	if len(s.inputs) < 3 || s.inputs[2] < 0 {
		return make([]float32, outputs)
	}
	return r.constant(s.inputs[2])
}

func (r reader) conv(s step) value {
	in, weights, dims := r.padded(s.inputs[0]), r.constant(s.inputs[1]), r.dims(s.inputs[1])
	if r.Err != nil {
		return value{}
	}
	window, channels := r.window(s, in, dims[1], dims[2]), r.Shape(in.node).C
	outputs, groups, activation := dims[0], channels/dims[3], 3
	if s.code == opDepthwise.code {
		outputs, groups, activation = dims[3], channels, 4
		stored := slices.Clone(weights)
		for i, w := range stored {
			weights[i%outputs*window.Taps()+i/outputs] = w
		}
	}
	if max(s.int(activation+1), s.int(activation+2)) > 1 {
		return r.refuse("dilations are not supported")
	}
	bias := r.bias(s, min(outputs, len(weights)))
	return r.fused(r.Append(graph.Node{Op: graph.Conv, In: []int{in.node}, Window: window, Groups: groups, Weights: weights, Bias: bias}), s.byte(activation))
}

func (r reader) dense(s step) value {
	in, weights := r.node(s.inputs[0]), r.constant(s.inputs[1])
	if r.Nodes[in].Op == graph.Flatten {
		in = r.Nodes[in].In[0] // The order is the same.
	}
	bias := r.bias(s, min(r.dims(s.inputs[1])[0], len(weights)))
	return r.fused(r.Append(graph.Node{Op: graph.Conv, In: []int{in}, Window: graph.Whole(r.Shape(in)), Groups: 1, Weights: weights, Bias: bias}), s.byte(0))
}

func (r reader) arithmetic(s step) value {
	name, first, second := operatorName(s.code), s.inputs[0], s.inputs[1]
	signs := [2]float32{1, 1}
	if name == "SUB" {
		signs[1] = -1
	}
	if !r.computed(first) || name == "MUL" && r.computed(second) && r.Shape(r.node(first)).Vector() {
		first, second, signs = second, first, [2]float32{signs[1], signs[0]}
	}
	a := r.node(first)
	switch {
	case name == "MUL" && r.computed(second):
		a = r.Apply(graph.Mul, a, r.node(second))
	case name == "MUL":
		a = r.Affine(a, r.perChannel(second, a), r.PerChannel(a, 0))
	case name == "ADD" && r.computed(second):
		a = r.Apply(graph.Add, a, r.node(second))
	case r.computed(second):
		a = r.Apply(graph.Add, a, r.Linear(r.node(second), -1, 0))
	default:
		shift := r.perChannel(second, a)
		for c := range shift {
			shift[c] *= signs[1]
		}
		a = r.Affine(a, r.PerChannel(a, signs[0]), shift)
	}
	return r.fused(a, s.byte(0))
}

func (r reader) pool(s step) value {
	const slotWidth, slotHeight, slotActivation = 3, 4, 5
	in := r.node(s.inputs[0])
	window := r.window(s, value{node: in}, s.int(slotHeight), s.int(slotWidth))
	switch {
	case s.code == opMaxPool.code:
		in = r.Append(graph.Node{Op: graph.MaxPool, In: []int{in}, Window: window})
	case window.Y.After+window.X.After > 0:
		return r.refuse("an average that leaves out its padding is not supported")
	default:
		in = r.AveragePool(in, window)
	}
	return r.fused(in, s.byte(slotActivation))
}

func (r reader) mean(s step) value {
	if !slices.Equal(r.constant(s.inputs[1]), []float32{1, 2}) || len(r.dims(s.inputs[0])) != 4 {
		return r.refuse("only the mean over rows and columns is supported")
	}
	return value{node: r.Apply(graph.Mean, r.node(s.inputs[0]))}
}

func (r reader) pad(s step) value {
	p := r.constant(s.inputs[1])
	if len(p) != 8 || p[0]+p[1]+p[6]+p[7] != 0 {
		return r.refuse("only padding rows and columns is supported")
	}
	return value{node: r.node(s.inputs[0]), pad: graph.Window{Y: graph.Axis{Before: int(p[2]), After: int(p[3])}, X: graph.Axis{Before: int(p[4]), After: int(p[5])}}}
}

func (r reader) concat(s step) value {
	var in []int
	for _, tensor := range s.inputs {
		in = append(in, r.node(tensor))
	}
	rank := len(r.dims(s.output))
	// Tensors that are not feature maps are held as vectors, which join along their first axis.
	if axis := (s.int(0) + rank) % rank; rank == 4 && axis != 3 || rank != 4 && axis != 1 {
		return r.refuse("only joining channels is supported")
	}
	return r.fused(r.Apply(graph.Concat, in...), s.byte(1))
}

func (r reader) reshape(s step) value {
	in, dims := r.node(s.inputs[0]), r.dims(s.output)
	switch {
	case len(dims) == 4 && dims[1]*dims[2] != 1:
		return r.refuse("only flattening is supported")
	case r.Shape(in).Vector():
		return value{node: in}
	}
	return value{node: r.Apply(graph.Flatten, in)}
}
