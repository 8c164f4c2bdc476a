package tflite

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"lintel/inference/convert/flat"
	"lintel/inference/convert/graph"
)

// Slots, from schema.fbs.
const (
	modelCodes, modelSubgraphs, modelBuffers                            = 1, 2, 4
	codeOld, codeCustom, codeNew                                        = 0, 1, 3
	subgraphTensors, subgraphInputs, subgraphOutputs, subgraphOperators = 0, 1, 2, 3
	tensorShape, tensorType, tensorBuffer, tensorScales, tensorSparsity = 0, 1, 2, 4, 6
	scalesScale, scalesZero, scalesAxis                                 = 2, 3, 6
	operatorCode, operatorInputs, operatorOutputs, operatorOptions      = 0, 1, 2, 4
)

// Is reports whether a file is marked as TFLite.
func Is(file []byte) bool { return len(file) > 8 && string(file[4:8]) == "TFL3" }

// Read turns a TFLite model that takes one picture into a float graph. A width
// and height other than zero replace those in the file. A last normalisation
// is left out.
func Read(file []byte, width, height int) (g *graph.Graph, err error) {
	if !Is(file) {
		return nil, errors.New("not a TFLite file")
	}
	defer func() {
		if recover() != nil { // FlatBuffers are read by offsets, with no check but Go's bounds.
			g, err = nil, errors.New("the TFLite file is cut short or damaged")
		}
	}()
	model := flat.Root(file)
	subgraph := model.Children(modelSubgraphs)[0]
	r := reader{tensors: subgraph.Children(subgraphTensors), buffers: model.Children(modelBuffers), values: map[int]value{}, aliases: map[int]int{}}
	steps, err := readSteps(model.Children(modelCodes), subgraph.Children(subgraphOperators))
	if err != nil {
		return nil, err
	}
	inputs := flat.Ints[int32](subgraph, subgraphInputs)
	shape := r.dims(inputs[0])
	if len(inputs) != 1 || len(shape) != 4 || shape[3] != 3 {
		return nil, fmt.Errorf("the network has %d inputs, the first of shape %v, and one of [1 height width 3] is needed", len(inputs), shape)
	}
	if width == 0 {
		height, width = shape[1], shape[2]
	}
	r.Graph, r.values[inputs[0]] = graph.New(graph.Shape{H: height, W: width, C: 3}), value{}
	for i, s := range steps {
		if s.code == opDequantize.code && !r.computed(s.inputs[0]) {
			r.aliases[s.output] = s.inputs[0]
		} else if r.values[s.output] = translator(s.code)(r, s); r.Err != nil {
			return nil, fmt.Errorf("operator %d (%s): %w", i, operatorName(s.code), r.Err)
		}
	}
	for _, output := range flat.Ints[int32](subgraph, subgraphOutputs) {
		v := r.values[output]
		if v.node == 0 || v.pad != (graph.Window{}) {
			return nil, errors.New("an output is not computed by a layer")
		}
		r.Outputs = append(r.Outputs, v.node)
	}
	if len(r.Outputs) == 0 {
		return nil, errors.New("the network has no output")
	}
	return r.Graph, r.Err
}

// step is an operator as it is read.
type step struct {
	code    byte
	inputs  []int
	output  int
	options flat.Table
}

func (s step) byte(slot int) int { return int(flat.Scalar[int8](s.options, slot)) }
func (s step) int(slot int) int  { return int(flat.Scalar[int32](s.options, slot)) }

// readSteps names all the operators that are missing at once, to spare a round of exports.
func readSteps(codes, operators []flat.Table) (steps []step, err error) {
	var missing []string
	for _, o := range operators {
		entry := codes[flat.Scalar[int32](o, operatorCode)]
		code := byte(min(255, max(int32(flat.Scalar[int8](entry, codeOld)), flat.Scalar[int32](entry, codeNew))))
		switch custom := entry.Text(codeCustom); {
		case custom != "":
			missing = append(missing, strconv.Quote(custom))
		case translator(code) == nil:
			missing = append(missing, strconv.Quote(operatorName(code)))
		default:
			steps = append(steps, step{code, flat.Ints[int32](o, operatorInputs), flat.Ints[int32](o, operatorOutputs)[0], o.Child(operatorOptions)})
		}
	}
	if slices.Sort(missing); missing != nil {
		return nil, fmt.Errorf("the network uses operators that Lintel cannot convert: %s", strings.Join(slices.Compact(missing), ", "))
	}
	return steps, nil
}

// value is a tensor that is computed from the picture.
type value struct {
	node int
	// pad holds zeros that the convolution which reads it must add.
	pad graph.Window
	// last is set if nothing may be computed from it.
	last bool
}

// reader builds a graph one operator at a time. Faults go to the graph's Err.
type reader struct {
	*graph.Graph
	tensors, buffers []flat.Table
	values           map[int]value
	aliases          map[int]int // dequantised constants
}

func (r reader) refuse(format string, args ...any) value {
	r.Fail(fmt.Errorf(format, args...))
	return value{}
}

func (r reader) dims(tensor int) []int { return flat.Ints[int32](r.tensors[tensor], tensorShape) }

func (r reader) computed(tensor int) bool {
	_, ok := r.values[tensor]
	return ok
}

// padded is an input that may still await its padding.
func (r reader) padded(tensor int) value {
	if !r.computed(tensor) || r.values[tensor].last {
		return r.refuse("its input must be computed from the picture, and not normalised")
	}
	return r.values[tensor]
}

func (r reader) node(tensor int) int {
	v := r.padded(tensor)
	if v.pad != (graph.Window{}) {
		r.refuse("only a convolution can follow PAD")
	}
	return v.node
}

// constant is a stored tensor's real values.
func (r reader) constant(tensor int) (values []float32) {
	if stored, ok := r.aliases[tensor]; ok {
		tensor = stored
	}
	t := r.tensors[tensor]
	data := r.buffers[flat.Scalar[int32](t, tensorBuffer)].Vector(0, 1)
	switch element(flat.Scalar[uint8](t, tensorType)) {
	case float32Element:
		values = flat.Decode[float32, float32](data)
	case float16Element:
		for _, bits := range flat.Decode[uint16, int](data) {
			values = append(values, fromHalf(bits))
		}
	case int32Element:
		values = flat.Decode[int32, float32](data)
	case int8Element:
		values = flat.Decode[int8, float32](data)
	case uint8Element:
		values = flat.Decode[uint8, float32](data)
	}
	if len(values) == 0 || t.Field(tensorSparsity) != nil {
		r.refuse("it needs a constant that is stored densely, as float32, float16 or 8-bit integers")
		return []float32{0}
	}
	dequantise(values, r.dims(tensor), t.Child(tensorScales))
	return values
}

func dequantise(values []float32, dims []int, parameters flat.Table) {
	scales, zeros := flat.Decode[float32, float32](parameters.Vector(scalesScale, 4)), flat.Ints[int64](parameters, scalesZero)
	if len(scales) == 0 {
		return
	}
	run := 1 // how many neighbours share a scale
	for _, d := range dims[min(len(dims), int(flat.Scalar[int32](parameters, scalesAxis))+1):] {
		run *= d
	}
	for i, v := range values {
		values[i] = (v - float32(zeros[i/run%len(zeros)])) * scales[i/run%len(scales)]
	}
}

// fromHalf puts a float16's bits in a float32's places, and corrects the exponent's bias.
func fromHalf(bits int) float32 {
	return math.Float32frombits(uint32(bits&0x8000<<16|bits&0x7fff<<13)) * 0x1p112
}
