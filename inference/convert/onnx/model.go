// Package onnx reads ONNX networks that take one picture.
package onnx

import (
	"fmt"
	"slices"

	"lintel/inference/convert/graph"
)

// Model is the part of an ONNX file that inference needs.
type Model struct {
	Input string
	// Width and Height are zero if the file leaves them open.
	Width, Height int
	Outputs       []string
	Operators     []Operator
	Constants     map[string]Tensor
}

// Operator is one ONNX node.
type Operator struct {
	Type       string
	Inputs     []string
	Output     string
	Attributes map[string]Attribute
}

// Attribute holds whichever kind of value the file gave. A lone integer is in Ints.
type Attribute struct {
	Ints   []int
	Float  float32
	Text   string
	Tensor Tensor
}

// Tensor is a constant. Integers are held as floats too.
type Tensor struct {
	Dims []int
	Data []float32
}

// Check reports whether the data fills the dimensions exactly.
func (t Tensor) Check() error {
	elements := 1.0 // A float cannot wrap round.
	for _, d := range t.Dims {
		elements *= float64(d)
	}
	if elements != float64(len(t.Data)) || slices.ContainsFunc(t.Dims, func(d int) bool { return d < 0 }) {
		return fmt.Errorf("a tensor of shape %v has %d values", t.Dims, len(t.Data))
	}
	return nil
}

// Read turns an ONNX file into a graph, at the size that the file names.
// To choose another, set it between Parse and Graph.
func Read(file []byte) (*graph.Graph, error) {
	m, err := Parse(file)
	if err != nil {
		return nil, err
	}
	return m.Graph()
}

func (o Operator) ints(name string, otherwise ...int) []int {
	if a := o.Attributes[name]; len(a.Ints) > 0 {
		return a.Ints
	}
	return otherwise
}

func (o Operator) int(name string, otherwise int) int { return o.ints(name, otherwise)[0] }

func (o Operator) float(name string, otherwise float32) float32 {
	if a, ok := o.Attributes[name]; ok {
		return a.Float
	}
	return otherwise
}
