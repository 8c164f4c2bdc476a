package nnapi

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"unsafe"

	"lintel/inference/convert/tflite"
)

// builder adds a TFLite model's tensors and operators to an NNAPI model.
type builder struct {
	*calls
	model   uintptr
	tensors []tflite.Tensor
	// computed holds the operand of each tensor that is no constant.
	computed  map[int]uint32
	operands  uint32
	constants [][]byte
}

// lower returns the memory that the model now refers to.
func lower(c *calls, model uintptr, m tflite.Model) (constants [][]byte) {
	b := &builder{calls: c, model: model, tensors: m.Tensors, computed: map[int]uint32{}}
	inputs := []uint32{b.tensor(m.Tensors[0])}
	b.computed[0] = inputs[0]
	for _, o := range m.Operators {
		b.computed[o.Output] = b.operator(o)
	}
	var outputs []uint32
	for _, output := range m.Outputs {
		outputs = append(outputs, b.computed[output])
	}
	c.do("Model_identifyInputsAndOutputs", model, 1, uintptr(address(inputs)), uintptr(len(outputs)), uintptr(address(outputs)))
	return b.constants
}

func (b *builder) operator(o tflite.Operator) uint32 {
	out, s, first := b.tensors[o.Output], o.Settings, b.tensors[o.Inputs[0]]
	var in []uint32
	for _, i := range o.Inputs {
		operand, ok := b.computed[i]
		if !ok {
			operand = b.tensor(b.tensors[i])
		}
		in = append(in, operand)
	}
	padding := s[0] + 1 // SAME and VALID count from one here.
	switch o.Name {
	case "CONV_2D":
		if groups := first.Shape[3] / b.tensors[o.Inputs[1]].Shape[3]; groups > 1 {
			channelsFirst := b.operand(operandType{kind: scalarBool}, []byte{0})
			return b.emit(opGroupedConv, out, append(b.with(in, padding, s[1], s[2], groups, s[3]), channelsFirst))
		}
		return b.emit(opConv, out, b.with(in, padding, s[1], s[2], s[3]))
	case "DEPTHWISE_CONV_2D":
		return b.emit(opDepthwise, out, b.with(in, padding, s[1], s[2], s[3], s[4]))
	case "MAX_POOL_2D":
		return b.emit(opMaxPool, out, b.with(in, padding, s[1], s[2], s[3], s[4], 0))
	case "MEAN":
		if !out.Int8 {
			return b.emit(opMean, out, b.with(in, s[0]))
		}
		// NNAPI's MEAN cannot change the scale.
		in[0] = b.emit(opDequantize, tflite.Tensor{Shape: first.Shape}, in[:1])
		return b.emit(opQuantize, out, []uint32{b.emit(opMean, tflite.Tensor{Shape: out.Shape}, b.with(in, s[0]))})
	}
	if code, ok := withOneSetting[o.Name]; ok {
		return b.emit(code, out, b.with(in, s[0]))
	}
	code, ok := withNoSetting[o.Name]
	if !ok {
		b.err = cmp.Or(b.err, fmt.Errorf("%s is not lowered to NNAPI", o.Name))
	}
	return b.emit(code, out, in)
}

var (
	withOneSetting = map[string]uintptr{"ADD": opAdd, "MUL": opMul, "FULLY_CONNECTED": opDense, "CONCATENATION": opConcatenation, "DEPTH_TO_SPACE": opDepthToSpace}
	withNoSetting  = map[string]uintptr{"PAD": opPad, "PRELU": opPReLU, "LOGISTIC": opLogistic, "RESHAPE": opReshape, "QUANTIZE": opQuantize, "DEQUANTIZE": opDequantize}
)

func (b *builder) emit(code uintptr, out tflite.Tensor, in []uint32) uint32 {
	result := []uint32{b.tensor(out)}
	b.do("Model_addOperation", b.model, code, uintptr(len(in)), uintptr(address(in)), 1, uintptr(address(result)))
	return result[0]
}

// with adds settings to an operation's inputs.
func (b *builder) with(in []uint32, settings ...int) []uint32 {
	for _, s := range settings {
		in = append(in, b.operand(operandType{kind: scalarInt32}, binary.LittleEndian.AppendUint32(nil, uint32(s))))
	}
	return in
}

func (b *builder) tensor(t tflite.Tensor) uint32 {
	var dimensions []uint32
	for _, d := range t.Shape {
		dimensions = append(dimensions, uint32(d))
	}
	kind := operandType{kind: tensorFloat32, rank: uint32(len(dimensions)), dimensions: &dimensions[0]}
	switch {
	case t.Int32: // A bias's scales follow from its filter's.
		kind.kind = tensorInt32
	case t.Uint8:
		kind.kind, kind.scale, kind.zero = tensorUint8, t.Scales[0], int32(t.Zero)
	case t.Int8 && t.Data == nil:
		kind.kind, kind.scale, kind.zero = tensorInt8, t.Scales[0], int32(t.Zero)
	case t.Int8:
		kind.kind = tensorPerChannel
	}
	operand := b.operand(kind, t.Data)
	if kind.kind == tensorPerChannel {
		scales := channelScales{uint32(t.Axis), uint32(len(t.Scales)), &t.Scales[0]}
		b.do("Model_setOperandSymmPerChannelQuantParams", b.model, uintptr(operand), uintptr(unsafe.Pointer(&scales)))
	}
	return operand
}

func (b *builder) operand(kind operandType, value []byte) uint32 {
	index := b.operands
	b.operands++
	b.do("Model_addOperand", b.model, uintptr(unsafe.Pointer(&kind)))
	if value != nil {
		b.constants = append(b.constants, value)
		b.do("Model_setOperandValue", b.model, uintptr(index), uintptr(address(value)), uintptr(len(value)))
	}
	return index
}
