package pass

import (
	"slices"

	"lintel/inference/convert/graph"
)

// BoundSlopes brings PReLU slopes above one below it, so that SplitPReLU can
// take them. PReLU(x) with slope a equals -PReLU(-a*x) with slope 1/a, and
// the convolutions on either side absorb the factors.
func BoundSlopes(g *graph.Graph) *graph.Graph {
	g = g.Clone()
	readers := g.Readers()
	notConv := func(i int) bool { return i < 0 || g.Nodes[i].Op != graph.Conv }
	for i, n := range g.Nodes {
		if n.Op != graph.PReLU || notConv(n.In[0]) || g.Nodes[n.In[0]].ReLU || len(readers[n.In[0]]) > 1 || slices.ContainsFunc(readers[i], notConv) {
			continue
		}
		before, after := g.PerChannel(i, 1), g.PerChannel(i, 1)
		for channel, slope := range n.Weights {
			if slope > 1 {
				before[channel], n.Weights[channel], after[channel] = -slope, 1/slope, -1
			}
		}
		scaleOutputs(g.Nodes[n.In[0]], before)
		for _, reader := range readers[i] {
			divideInputs(g.Nodes[reader], after)
		}
	}
	return g
}

// SplitPReLU writes PReLU(x) as x + ReLU((a-1)*x), because XNNPACK has no int8
// PReLU. That holds for slopes up to one; a layer with a larger one is kept.
// The graph must be calibrated.
func SplitPReLU(g *graph.Graph) *graph.Graph {
	return g.Rewrite(g.Shape(0), func(out *graph.Graph, i int, n graph.Node) int {
		if n.Op != graph.PReLU || slices.Max(n.Weights) > 1 {
			return graph.Keep(out, i, n)
		}
		x := n.In[0]
		lift := graph.Node{Op: graph.Conv, In: n.In, Window: graph.Square(1, 1, 0), Groups: n.Shape.C, Bias: out.PerChannel(x, 0), ReLU: true}
		for channel, slope := range n.Weights {
			lift.Weights = append(lift.Weights, slope-1)
			lift.Ranges = append(lift.Ranges, graph.Range{High: (slope - 1) * out.Nodes[x].Ranges[channel].Low})
		}
		return out.Append(graph.Node{Op: graph.Add, In: []int{x, out.Append(lift)}, Ranges: n.Ranges})
	})
}

func scaleOutputs(conv graph.Node, gains []float32) {
	for channel, gain := range gains {
		multiply(conv.Filter(channel), gain)
		conv.Bias[channel] *= gain
	}
}

func divideInputs(conv graph.Node, gains []float32) {
	for channel := range conv.Bias {
		filter := conv.Filter(channel)
		for i := range filter {
			filter[i] /= gains[conv.Source(channel, i)]
		}
	}
}
