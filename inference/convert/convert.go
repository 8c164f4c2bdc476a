// Package convert turns a network's graph into a TFLite model that takes raw
// BGR bytes. The packages below it are the readers, the passes and the writer.
package convert

import (
	"lintel/inference/convert/graph"
	"lintel/inference/convert/pass"
	"lintel/inference/convert/tflite"
)

// Version must rise with any change, here or below, to the bytes that come
// out: cached models are named after it.
const Version = 11

// Input is what a network expects: (pixel - Mean) * Scale.
type Input struct {
	// RGB is set if the network wants red first.
	RGB bool `json:"rgb"`
	// Mean is in BGR order.
	Mean  [3]float32 `json:"mean_bgr"`
	Scale float32    `json:"scale"`
}

// Network is a graph as it was read, and the input that it was trained on.
type Network struct {
	Graph *graph.Graph
	Input Input
	// InRuns makes the Dynamic model faster, and a little coarser.
	InRuns bool
	// Width and Height, unless zero, make a model for other runtimes than XNNPACK:
	// it has just that size, and no layer that mixes int8 weights with float tensors.
	Width, Height int
}

// Float is the model that computes what the authors' does.
func (n Network) Float() ([]byte, error) {
	return n.write(pass.Subtract(pass.Prune(n.fused()), n.Input.Mean))
}

// Dynamic is the model with int8 weights and products, and float tensors between its layers.
func (n Network) Dynamic() ([]byte, error) {
	g := pass.QuantiseWeights(pass.SubtractInBias(pass.Prune(n.fused()), n.Input.Mean))
	if n.InRuns && n.Width == 0 {
		g = pass.InRuns(g)
	}
	return n.write(pass.Widen(g))
}

// Full is the model whose tensors are int8 too.
func (n Network) Full(calibration Calibration) ([]byte, error) {
	g := n.measured()
	if err := calibration.apply(g); err != nil {
		return nil, err
	}
	return n.write(pass.QuantiseActivations(pass.QuantiseWeights(pass.SplitPReLU(pass.Equalise(g)))))
}

// Cost counts the parameters and the floating-point operations of one run,
// with batch normalisations folded in.
func (n Network) Cost() (parameters, flops int) { return pass.Fuse(n.Graph).Cost() }

// Moved counts the values that pass between the layers in one run.
func (n Network) Moved() int { return pass.Fuse(n.Graph).Moved() }

// leastSide is the side at which a resizable network is written. LiteRT first makes
// room for a file's own size, and never gives it back.
const leastSide = 64

// write resizes last of all, so that every size has the same arithmetic.
func (n Network) write(g *graph.Graph) ([]byte, error) {
	switch {
	case n.Width != 0:
		g = resized(g, n.Width, n.Height)
		for i, node := range g.Nodes {
			if node.Precision == graph.Dynamic {
				g.Nodes[i].Precision = graph.Float
			}
		}
	case g.Resizable:
		g = resized(g, leastSide, leastSide)
	}
	return tflite.Write(g)
}

func resized(g *graph.Graph, width, height int) *graph.Graph {
	input := g.Nodes[0]
	input.Shape.H, input.Shape.W = height, width*3/input.Shape.C
	g = g.Rewrite(input.Shape, graph.Keep)
	g.Nodes[0] = input
	return g
}

func (n Network) fused() *graph.Graph {
	return pass.GroupColumns(pass.Colours(pass.Fuse(n.Graph), n.Input.Scale, n.Input.RGB))
}

// measured is the graph whose nodes a Calibration describes.
func (n Network) measured() *graph.Graph {
	return pass.BoundSlopes(pass.SubtractInBias(n.fused(), n.Input.Mean))
}
