package tflite

import "lintel/inference/convert/flat"

// Model is a file that Write made, operator by operator, for other runtimes to
// take. Its input is tensor 0.
type Model struct {
	Tensors   []Tensor
	Operators []Operator
	Outputs   []int
}

// Tensor is float32 unless it says otherwise.
type Tensor struct {
	Shape              []int
	Int32, Int8, Uint8 bool
	// Data is a constant's, and lies in the file.
	Data []byte
	// A real value is scale * (stored - Zero). Several scales run along Axis.
	Scales     []float32
	Zero, Axis int
}

// Operator has TFLite's name, such as CONV_2D.
type Operator struct {
	Name   string
	Inputs []int
	Output int
	// Settings are the fields of its options, in the schema's order.
	Settings [5]int
}

// Decode takes only what Write made, undamaged.
func Decode(file []byte) Model {
	root := flat.Root(file)
	subgraph, buffers, codes := root.Children(modelSubgraphs)[0], root.Children(modelBuffers), root.Children(modelCodes)
	m := Model{Outputs: flat.Ints[int32](subgraph, subgraphOutputs)}
	for _, t := range subgraph.Children(subgraphTensors) {
		kind, grid := element(flat.Scalar[uint8](t, tensorType)), t.Child(tensorScales)
		decoded := Tensor{
			Shape: flat.Ints[int32](t, tensorShape), Int32: kind == int32Element, Int8: kind == int8Element, Uint8: kind == uint8Element,
			Data:   buffers[flat.Scalar[int32](t, tensorBuffer)].Vector(0, 1),
			Scales: flat.Decode[float32, float32](grid.Vector(scalesScale, 4)), Axis: int(flat.Scalar[int32](grid, scalesAxis)),
		}
		if len(decoded.Scales) > 0 {
			decoded.Zero = flat.Ints[int64](grid, scalesZero)[0]
		}
		m.Tensors = append(m.Tensors, decoded)
	}
	for _, o := range subgraph.Children(subgraphOperators) {
		code := flat.Scalar[uint8](codes[flat.Scalar[int32](o, operatorCode)], codeNew)
		decoded := Operator{Name: operatorName(code), Inputs: flat.Ints[int32](o, operatorInputs), Output: flat.Ints[int32](o, operatorOutputs)[0]}
		for slot := range decoded.Settings {
			decoded.Settings[slot] = int(flat.Scalar[int32](o.Child(operatorOptions), slot))
		}
		m.Operators = append(m.Operators, decoded)
	}
	return m
}
