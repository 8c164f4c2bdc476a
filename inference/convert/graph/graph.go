// Package graph is the one form that every network takes between its reader
// and the TFLite writer. Tensors are channels-last, with a batch of one; a
// vector is a tensor of one row and one column.
package graph

import (
	"fmt"
	"slices"
)

// Op is what a node computes.
type Op int

// Dense layers, batch normalisation, ReLU and average pools are all Conv.
const (
	Input   Op = iota // the picture; always node 0
	Conv              // Weights, Bias, Groups and Window
	PReLU             // Weights holds each channel's slope
	Add               // of two tensors of one shape
	Mul               // by a tensor of the same shape, or by a vector
	Sigmoid           // of each value
	MaxPool           // Window
	Mean              // of each channel
	Concat            // along the channels
	Flatten           // to a vector, row by row
	Double            // rows and columns, by repeating them
)

func (op Op) String() string {
	return [...]string{"Input", "Conv", "PReLU", "Add", "Mul", "Sigmoid", "MaxPool", "Mean", "Concat", "Flatten", "Double"}[op]
}

// Precision is the arithmetic of a node.
type Precision int

// The precisions, from finest to coarsest.
const (
	Float   Precision = iota
	Dynamic           // int8 weights; the input is quantised as the network runs
	Static            // int8 weights, inputs and output
)

// Range is the extremes of some values, widened to hold zero.
type Range struct{ Low, High float32 }

// Union is the range that holds both.
func (r Range) Union(o Range) Range { return Range{min(r.Low, o.Low), max(r.High, o.High)} }

// Node is one operator, and stands for its one output.
type Node struct {
	Op Op
	// In are the indices of earlier nodes.
	In     []int
	Window Window
	Groups int
	// Weights of a Conv lie as [output][row][column][input of its group].
	Weights, Bias []float32
	// ReLU follows a Conv or an Add.
	ReLU bool
	// Shape is set by Append.
	Shape Shape

	Precision Precision
	// Run, unless zero, lays a pointwise node's tensors out in rows of that many
	// places. In a Dynamic Conv, the places of a row share a scale.
	Run int
	// Ranges are what calibration saw in each channel.
	Ranges []Range
	// Span is what int8 must cover wherever the output is quantised.
	Span Range
}

// Depthwise reports whether n is a Conv that keeps its channels apart.
func (n Node) Depthwise() bool {
	return n.Op == Conv && n.Groups == len(n.Bias) && len(n.Weights) == n.Groups*n.Window.Taps()
}

// Filter is the weights of one of a Conv's output channels.
func (n Node) Filter(channel int) []float32 {
	size := len(n.Weights) / len(n.Bias)
	return n.Weights[channel*size : (channel+1)*size]
}

// Source is the input channel that the i-th weight of a filter multiplies.
func (n Node) Source(channel, i int) int {
	perGroup := len(n.Weights) / len(n.Bias) / n.Window.Taps()
	return channel/(len(n.Bias)/n.Groups)*perGroup + i%perGroup
}

// Graph is a network, with its nodes in the order in which they run.
type Graph struct {
	Nodes   []Node
	Outputs []int
	// Zero is the byte that the Input node turns into 0.
	Zero uint8
	// Resizable marks a network whose input may change size after it is written.
	Resizable bool
	// Err is the first fault found while building. Later nodes are ignored.
	Err error
}

// New starts a graph whose node 0 is an input of the given shape.
func New(input Shape) *Graph {
	g := &Graph{Nodes: []Node{{Op: Input, Shape: input}}}
	if !input.valid() {
		g.Nodes[0].Shape = Shape{1, 1, 1}
		g.Fail(fmt.Errorf("an input of %v is out of range", input))
	}
	return g
}

// Fail records a fault, unless there is one already.
func (g *Graph) Fail(err error) {
	if g.Err == nil {
		g.Err = err
	}
}

// Append checks n, adds it and returns its index. After a fault it returns 0.
func (g *Graph) Append(n Node) int {
	if g.Err != nil {
		return 0
	}
	if n.Shape, g.Err = g.infer(n); g.Err != nil {
		return 0
	}
	g.Nodes = append(g.Nodes, n)
	return len(g.Nodes) - 1
}

// Apply appends an operator that has no parameters.
func (g *Graph) Apply(op Op, in ...int) int { return g.Append(Node{Op: op, In: in}) }

// Shape is the shape of a node's output.
func (g *Graph) Shape(node int) Shape { return g.Nodes[node].Shape }

// Readers lists, for each node, the nodes that read it; -1 stands for an output.
func (g *Graph) Readers() [][]int {
	readers := make([][]int, len(g.Nodes))
	for i, n := range g.Nodes {
		for _, in := range n.In {
			readers[in] = append(readers[in], i)
		}
	}
	for _, out := range g.Outputs {
		readers[out] = append(readers[out], -1)
	}
	return readers
}

// Rewrite builds a new graph with the given input shape. For each node that
// an output needs, the input included, replace is given its index and a deep
// copy whose In refer to the new graph. It returns the node that stands for it.
func (g *Graph) Rewrite(input Shape, replace func(out *Graph, i int, n Node) int) *Graph {
	out := New(input)
	out.Zero, out.Resizable, out.Nodes[0].Ranges = g.Zero, g.Resizable, slices.Clone(g.Nodes[0].Ranges)
	out.Fail(g.Err)
	moved, needed := make([]int, len(g.Nodes)), g.needed()
	for i, n := range g.Nodes {
		if !needed[i] || out.Err != nil {
			continue
		}
		n.In, n.Weights, n.Bias, n.Ranges = slices.Clone(n.In), slices.Clone(n.Weights), slices.Clone(n.Bias), slices.Clone(n.Ranges)
		for k, in := range n.In {
			n.In[k] = moved[in]
		}
		moved[i] = replace(out, i, n)
	}
	for _, output := range g.Outputs {
		out.Outputs = append(out.Outputs, moved[output])
	}
	return out
}

// Keep is the replacement that changes nothing.
func Keep(out *Graph, _ int, n Node) int {
	if n.Op == Input {
		return 0
	}
	return out.Append(n)
}

// Clone is a deep copy, without the nodes that no output needs.
func (g *Graph) Clone() *Graph { return g.Rewrite(g.Shape(0), Keep) }

func (g *Graph) needed() []bool {
	needed := make([]bool, len(g.Nodes))
	for _, out := range g.Outputs {
		needed[out] = true
	}
	for i, n := range slices.Backward(g.Nodes) {
		for _, in := range n.In {
			needed[in] = needed[in] || needed[i]
		}
	}
	return needed
}
