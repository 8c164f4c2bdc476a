package onnx

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers, from onnx.proto.
const (
	modelGraph = 7

	graphNode, graphInitializer, graphInput, graphOutput = 1, 5, 11, 12

	nodeInput, nodeOutput, nodeType, nodeAttribute = 1, 2, 4, 5

	attributeName, attributeFloat, attributeInt, attributeText, attributeTensor, attributeInts = 1, 2, 3, 4, 5, 8

	tensorDims, tensorType, tensorFloats, tensorInt64s, tensorName, tensorRaw, tensorExternal = 1, 2, 4, 7, 8, 9, 13

	valueName, valueType, typeTensor, typeShape, shapeDim, dimValue = 1, 2, 1, 2, 1, 1

	elementFloat, elementInt64 = 1, 7
)

// Parse decodes an ONNX file.
func Parse(file []byte) (*Model, error) {
	var p parser
	g := p.child(p.message(file), modelGraph)
	m := &Model{Constants: map[string]Tensor{}}
	for _, t := range p.children(g, graphInitializer) {
		m.Constants[t.text(tensorName)] = p.tensor(t)
	}
	for _, node := range p.children(g, graphNode) {
		m.Operators = append(m.Operators, p.operator(node))
	}
	for _, output := range p.children(g, graphOutput) {
		m.Outputs = append(m.Outputs, output.text(valueName))
	}
	inputs := 0
	for _, input := range p.children(g, graphInput) {
		if _, constant := m.Constants[input.text(valueName)]; !constant {
			inputs++
			p.input(m, input)
		}
	}
	if inputs != 1 {
		p.fail(fmt.Errorf("it has %d inputs, and one picture is needed", inputs))
	}
	if p.err != nil {
		return nil, fmt.Errorf("not a usable ONNX file: %w", p.err)
	}
	return m, nil
}

// message holds the undecoded bytes of each occurrence of each field. Packed
// and unpacked numbers then read alike.
type message map[protowire.Number][][]byte

func (m message) bytes(field protowire.Number) []byte {
	if len(m[field]) == 0 {
		return nil
	}
	return m[field][0]
}

func (m message) text(field protowire.Number) string { return string(m.bytes(field)) }

func (m message) floats(field protowire.Number) (values []float32) {
	for _, b := range m[field] {
		for ; len(b) >= 4; b = b[4:] {
			values = append(values, math.Float32frombits(binary.LittleEndian.Uint32(b)))
		}
	}
	return values
}

// parser remembers the first fault, and gives empty values where it meets one.
type parser struct{ err error }

var errDamaged = errors.New("it is cut short, damaged or of another format")

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *parser) message(b []byte) message {
	m := message{}
	for len(b) > 0 {
		field, kind, length := protowire.ConsumeField(b)
		if length < 0 {
			p.fail(errDamaged)
			break
		}
		_, _, tag := protowire.ConsumeTag(b)
		value := b[tag:length]
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		m[field], b = append(m[field], value), b[length:]
	}
	return m
}

func (p *parser) child(m message, path ...protowire.Number) message {
	for _, field := range path {
		m = p.message(m.bytes(field))
	}
	return m
}

func (p *parser) children(m message, field protowire.Number) (children []message) {
	for _, b := range m[field] {
		children = append(children, p.message(b))
	}
	return children
}

func (p *parser) ints(m message, field protowire.Number) (values []int) {
	for _, b := range m[field] {
		for len(b) > 0 {
			v, length := protowire.ConsumeVarint(b)
			if length < 0 {
				p.fail(errDamaged)
				return nil
			}
			values, b = append(values, int(v)), b[length:]
		}
	}
	return values
}

func (p *parser) int(m message, field protowire.Number) int { return append(p.ints(m, field), 0)[0] }

func (p *parser) input(m *Model, input message) {
	var dims []int
	for _, dim := range p.children(p.child(input, valueType, typeTensor, typeShape), shapeDim) {
		dims = append(dims, max(0, p.int(dim, dimValue)))
	}
	if len(dims) != 4 || dims[1] != 3 {
		p.fail(fmt.Errorf("its input has shape %v, and [1 3 height width] is needed", dims))
		return
	}
	m.Input, m.Height, m.Width = input.text(valueName), dims[2], dims[3]
}

func (p *parser) operator(node message) Operator {
	o := Operator{Type: node.text(nodeType), Output: node.text(nodeOutput), Attributes: map[string]Attribute{}}
	for _, input := range node[nodeInput] {
		o.Inputs = append(o.Inputs, string(input))
	}
	for _, a := range p.children(node, nodeAttribute) {
		attribute := Attribute{
			Ints:  append(p.ints(a, attributeInt), p.ints(a, attributeInts)...),
			Float: append(a.floats(attributeFloat), 0)[0],
			Text:  a.text(attributeText),
		}
		if a[attributeTensor] != nil {
			attribute.Tensor = p.tensor(p.child(a, attributeTensor))
		}
		o.Attributes[a.text(attributeName)] = attribute
	}
	return o
}

func (p *parser) tensor(m message) Tensor {
	t := Tensor{Dims: p.ints(m, tensorDims)}
	switch element := p.int(m, tensorType); {
	case m[tensorExternal] != nil:
		p.fail(errors.New("its weights lie in another file; export it as one file"))
	case element == elementFloat:
		t.Data = append(m.floats(tensorRaw), m.floats(tensorFloats)...)
	case element == elementInt64:
		for b := m.bytes(tensorRaw); len(b) >= 8; b = b[8:] {
			t.Data = append(t.Data, float32(int64(binary.LittleEndian.Uint64(b))))
		}
		for _, v := range p.ints(m, tensorInt64s) {
			t.Data = append(t.Data, float32(v))
		}
	default:
		p.fail(fmt.Errorf("tensor %q has element type %d; export the network in float32", m.text(tensorName), element))
	}
	p.fail(t.Check())
	return t
}
