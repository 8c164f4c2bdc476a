package tflite

import (
	"encoding/binary"
	"slices"
	"strconv"

	flatbuffers "github.com/google/flatbuffers/go"
)

// The numbers in this file are those of TFLite's schema.fbs.

type element byte

const (
	float32Element element = 0
	float16Element element = 1
	int32Element   element = 2
	uint8Element   element = 3
	int8Element    element = 9
)

// builtin is an operator's code, and the code of its table of options.
type builtin struct{ code, options byte }

var (
	opAdd           = builtin{0, 11}
	opConcatenation = builtin{2, 10}
	opConv          = builtin{3, 1}
	opDepthwise     = builtin{4, 2}
	opDepthToSpace  = builtin{5, 94}
	opDequantize    = builtin{6, 0}
	opDense         = builtin{9, 8}
	opLogistic      = builtin{14, 0}
	opMaxPool       = builtin{17, 5}
	opMul           = builtin{18, 21}
	opReshape       = builtin{22, 0}
	opPad           = builtin{34, 0}
	opMean          = builtin{40, 27}
	opPReLU         = builtin{54, 0}
	opQuantize      = builtin{114, 0}
)

const paddingSame, paddingValid = 0, 1

type tensor struct {
	shape   []int
	element element
	data    []byte
	// A real value is scale * (stored - zero). Several scales run along axis.
	scales []float32
	zero   int
	axis   int
}

type operator struct {
	builtin
	inputs []int
	output int
	// settings are the fields of the options, in slot order.
	settings []int
}

// file is a model with one subgraph, whose input is tensor 0.
type file struct {
	tensors   []tensor
	operators []operator
	outputs   []int
}

func littleEndian[T float32 | int32 | int64](values []T) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values) // Numbers always encode.
	return data
}

func int32s(values []int) []byte {
	narrow := make([]int32, len(values))
	for i, v := range values {
		narrow[i] = int32(v)
	}
	return littleEndian(narrow)
}

type offset = flatbuffers.UOffsetT

type encoder struct{ *flatbuffers.Builder }

func (f *file) encode() []byte {
	size := 0
	for _, t := range f.tensors {
		size += len(t.data) + 12*len(t.scales) + 256
	}
	e := encoder{flatbuffers.NewBuilder(size)}
	buffers := []offset{e.table(nil)} // Buffer 0 is empty by convention.
	var tensors, operators, codes []offset
	for i, t := range f.tensors {
		buffer := 0
		if t.data != nil {
			buffer, buffers = len(buffers), append(buffers, e.table(fields{0: e.vector(t.data, 1)}))
		}
		tensors = append(tensors, e.tensor(t, strconv.Itoa(i), buffer))
	}
	var used []builtin
	for _, o := range f.operators {
		if !slices.Contains(used, o.builtin) {
			used, codes = append(used, o.builtin), append(codes, e.table(fields{0: number(o.code), 3: number(o.code)}))
		}
		operators = append(operators, e.operator(o, slices.Index(used, o.builtin)))
	}
	subgraph := e.table(fields{0: e.tables(tensors), 1: e.ints(0), 2: e.ints(f.outputs...), 3: e.tables(operators)})
	const schemaVersion = 3
	e.FinishWithFileIdentifier(e.table(fields{0: number(schemaVersion), 1: e.tables(codes), 2: e.tables([]offset{subgraph}), 4: e.tables(buffers)}), []byte("TFL3"))
	return e.FinishedBytes()
}

func (e encoder) tensor(t tensor, name string, buffer int) offset {
	var quantisation field
	if t.scales != nil {
		zeros := slices.Repeat([]int64{int64(t.zero)}, len(t.scales))
		quantisation.offset = e.table(fields{2: e.vector(littleEndian(t.scales), 4), 3: e.vector(littleEndian(zeros), 8), 6: number(t.axis)})
	}
	return e.table(fields{0: e.ints(t.shape...), 1: number(t.element), 2: number(buffer), 3: {offset: e.CreateString(name)}, 4: quantisation})
}

func (e encoder) operator(o operator, code int) offset {
	var options field
	if o.options != 0 {
		var settings fields
		for _, s := range o.settings {
			settings = append(settings, number(s))
		}
		options.offset = e.table(settings)
	}
	return e.table(fields{0: number(code), 1: e.ints(o.inputs...), 2: e.ints(o.output), 3: number(o.options), 4: options})
}

// field is a number or a reference. Zero is left out, which means the default.
// Every number takes four bytes: little-endian, they read as narrower types too.
type field struct {
	number int32
	offset offset
}

// fields are indexed by slot.
type fields []field

func number[T ~int | ~byte](v T) field { return field{number: int32(v)} }

func (e encoder) table(slots fields) offset {
	e.StartObject(len(slots))
	for slot, f := range slots {
		e.PrependInt32Slot(slot, f.number, 0)
		e.PrependUOffsetTSlot(slot, f.offset, 0)
	}
	return e.EndObject()
}

// vector stores elements of the given size, aligned for vector loads.
func (e encoder) vector(data []byte, size int) field {
	const alignment = 16
	e.StartVector(size, len(data)/size, alignment)
	for _, b := range slices.Backward(data) {
		e.PlaceByte(b)
	}
	return field{offset: e.EndVector(len(data) / size)}
}

func (e encoder) ints(values ...int) field { return e.vector(int32s(values), 4) }

func (e encoder) tables(tables []offset) field {
	return field{offset: e.CreateVectorOfTables(tables)}
}
