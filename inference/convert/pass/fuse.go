// Package pass holds the steps between a graph as it was read and the graph
// that is written. Each returns a new graph and leaves its argument alone.
package pass

import (
	"slices"

	"lintel/inference/convert/graph"
)

// Fuse merges pointwise layers (batch normalisation, ReLU, a second dense
// layer) into the node before them.
func Fuse(g *graph.Graph) *graph.Graph {
	g = g.Clone()
	readers := g.Readers()
	return g.Rewrite(g.Shape(0), func(out *graph.Graph, i int, n graph.Node) int {
		if n.Op == graph.Conv && n.Window.Pointwise() && len(readers[g.Nodes[i].In[0]]) == 1 && merge(&out.Nodes[n.In[0]], n) {
			return n.In[0]
		}
		return graph.Keep(out, i, n)
	})
}

// merge makes first do the work of next too, if that is possible and cheaper.
func merge(first *graph.Node, next graph.Node) bool {
	switch {
	case first.Op == graph.Add && identity(next):
		first.ReLU = first.ReLU || next.ReLU
		return true
	case first.Op != graph.Conv || first.ReLU:
		return false
	case !next.Depthwise() && (first.Groups > 1 || len(next.Bias) > len(first.Bias)):
		return false
	}
	size := len(first.Filter(0))
	weights := make([]float32, len(next.Bias)*size)
	for channel := range next.Bias {
		for i, factor := range next.Filter(channel) {
			source := next.Source(channel, i)
			next.Bias[channel] += factor * first.Bias[source]
			for k, w := range first.Filter(source) {
				weights[channel*size+k] += factor * w
			}
		}
	}
	first.Weights, first.Bias, first.ReLU, first.Shape.C = weights, next.Bias, next.ReLU, len(next.Bias)
	return true
}

func identity(n graph.Node) bool {
	all := func(values []float32, v float32) bool { return slices.Min(values) == v && slices.Max(values) == v }
	return n.Depthwise() && all(n.Weights, 1) && all(n.Bias, 0)
}
