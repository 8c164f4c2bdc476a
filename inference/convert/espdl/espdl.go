// Package espdl reads Espressif's .espdl networks: a short header, then a
// FlatBuffer that is shaped like ONNX and holds integer weights.
package espdl

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"lintel/inference/convert/flat"
	"lintel/inference/convert/graph"
	"lintel/inference/convert/onnx"
)

const (
	magic      = "EDL2\x00\x00\x00\x00" // The zeros mean unencrypted.
	headerSize = 16
	// block is both the unit of a tensor's length and the number of filters stored side by side.
	block = 16
)

// Slots of the FlatBuffer's tables.
const (
	modelGraph = 7

	graphNodes, graphInitializers, graphInputs, graphOutputs = 0, 2, 4, 5

	nodeInputs, nodeOutputs, nodeType, nodeAttributes = 0, 1, 3, 5

	attributeName, attributeInt, attributeText, attributeInts = 0, 5, 6, 11

	tensorDims, tensorType, tensorName, tensorData, tensorExponents = 0, 1, 6, 8, 13

	valueName = 0

	elementInt8, elementInt32 = 3, 6
)

// Read turns an .espdl file into a float graph with an input of the given size.
func Read(file []byte, width, height int) (*graph.Graph, error) {
	m, err := parse(file)
	if err != nil {
		return nil, fmt.Errorf("not a usable .espdl file: %w", err)
	}
	m.Width, m.Height = width, height
	return m.Graph()
}

func parse(file []byte) (m *onnx.Model, err error) {
	if len(file) < headerSize || !bytes.HasPrefix(file, []byte(magic)) {
		return nil, errors.New("it is encrypted or of another format")
	}
	// A FlatBuffer is read in place, so a bad offset shows as an index out of range.
	defer func() {
		if recover() != nil {
			m, err = nil, errors.New("it is cut short or damaged")
		}
	}()
	g := flat.Root(file[headerSize:]).Child(modelGraph)
	m = &onnx.Model{Input: g.Children(graphInputs)[0].Text(valueName), Constants: map[string]onnx.Tensor{}}
	for _, output := range g.Children(graphOutputs) {
		m.Outputs = append(m.Outputs, output.Text(valueName))
	}
	for _, t := range g.Children(graphInitializers) {
		if m.Constants[t.Text(tensorName)], err = tensor(t); err != nil {
			return nil, err
		}
	}
	for _, node := range g.Children(graphNodes) {
		o := operator(node)
		if err := standardise(&o, m.Constants); err != nil {
			return nil, err
		}
		m.Operators = append(m.Operators, o)
	}
	return m, nil
}

func operator(node flat.Table) onnx.Operator {
	o := onnx.Operator{Type: node.Text(nodeType), Output: node.Children(nodeOutputs)[0].String(), Attributes: map[string]onnx.Attribute{}}
	for _, input := range node.Children(nodeInputs) {
		o.Inputs = append(o.Inputs, input.String())
	}
	for _, a := range node.Children(nodeAttributes) {
		attribute := onnx.Attribute{Ints: flat.Ints[int64](a, attributeInts), Text: a.Text(attributeText)}
		if v := a.Field(attributeInt); v != nil {
			attribute.Ints = []int{int(binary.LittleEndian.Uint64(v))}
		}
		if len(attribute.Ints) > 0 || attribute.Text != "" {
			o.Attributes[a.Text(attributeName)] = attribute
		}
	}
	return o
}

func tensor(t flat.Table) (onnx.Tensor, error) {
	dims, data := flat.Ints[int64](t, tensorDims), t.Vector(tensorData, block)
	step := float32(math.Ldexp(1, flat.Ints[int64](t, tensorExponents)[0]))
	var values []float32
	switch element := binary.LittleEndian.Uint32(t.Field(tensorType)); element {
	case elementInt8:
		values = make([]float32, len(data))
		for i, b := range data {
			values[i] = float32(int8(b)) * step
		}
	case elementInt32:
		for b := range slices.Chunk(data, 4) {
			values = append(values, float32(int32(binary.LittleEndian.Uint32(b)))*step)
		}
	default:
		return onnx.Tensor{}, fmt.Errorf("tensor %q has element type %d", t.Text(tensorName), element)
	}
	elements := 1
	for _, d := range dims {
		elements *= d
	}
	result := onnx.Tensor{Dims: dims, Data: slices.Clip(values)[:elements]}
	return result, result.Check()
}

// standardise undoes what the exporter did to run channels-last.
func standardise(o *onnx.Operator, constants map[string]onnx.Tensor) error {
	if activation := o.Attributes["activation"].Text; activation != "" && activation != "Linear" {
		return fmt.Errorf("the fused activation %q is not supported", activation)
	}
	switch o.Type {
	case "Transpose":
		if slices.Equal(o.Attributes["perm"].Ints, []int{0, 3, 1, 2}) {
			o.Type = "Identity"
		}
	case "Concat":
		if slices.Equal(o.Attributes["axis"].Ints, []int{3}) {
			o.Attributes["axis"] = onnx.Attribute{Ints: []int{1}}
		}
	case "Conv", "Gemm":
		depthwise := o.Type == "Conv" && o.Attributes["group"].Ints[0] > 1
		filters, err := unpack(constants[o.Inputs[1]], depthwise)
		if err != nil {
			return err
		}
		if o.Type == "Gemm" {
			filters.Dims = filters.Dims[:2]
			o.Attributes["transB"] = onnx.Attribute{Ints: []int{1}}
		}
		constants[o.Inputs[1]] = filters
	}
	return nil
}

// unpack reorders filters from [output/16][row][column][input][16] to ONNX's order.
func unpack(t onnx.Tensor, depthwise bool) (onnx.Tensor, error) {
	taps, inputs, outputs := t.Dims[0]*t.Dims[1], t.Dims[2], t.Dims[3]
	if depthwise {
		inputs, outputs = outputs, inputs
	}
	if outputs%block != 0 {
		return t, fmt.Errorf("a layer has %d filters, and only multiples of %d are supported", outputs, block)
	}
	data := make([]float32, len(t.Data))
	for i, v := range t.Data {
		lane, input, tap, group := i%block, i/block%inputs, i/block/inputs%taps, i/block/inputs/taps
		data[((group*block+lane)*inputs+input)*taps+tap] = v
	}
	return onnx.Tensor{Dims: []int{outputs, inputs, t.Dims[0], t.Dims[1]}, Data: data}, nil
}
