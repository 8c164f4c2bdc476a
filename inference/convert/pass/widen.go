package pass

import (
	"slices"

	"lintel/inference/convert/graph"
)

// lanes is how many floats fill a cache line.
const lanes = 16

// Widen adds channels of zeros inside each bottleneck, up to a multiple of lanes.
// The answers stay the same, and each place then fills whole vectors and cache lines.
// It leaves Ranges as they were, so it is not for a graph that is to be Static.
func Widen(g *graph.Graph) *graph.Graph {
	g = g.Clone()
	readers := g.Readers()
	for i, n := range g.Nodes {
		narrow := n.Shape.C
		if n.Op != graph.Conv || n.Groups > 1 || narrow%lanes == 0 {
			continue
		}
		chain, next := []int{i}, readers[i]
		for len(next) == 1 && next[0] >= 0 && (g.Nodes[next[0]].Op == graph.PReLU || g.Nodes[next[0]].Depthwise()) {
			chain, next = append(chain, next[0]), readers[next[0]]
		}
		if len(next) != 1 || next[0] < 0 || g.Nodes[next[0]].Op != graph.Conv || g.Nodes[next[0]].Groups > 1 {
			continue
		}
		extra := lanes - narrow%lanes
		for _, link := range chain {
			l := &g.Nodes[link]
			if link != i && l.Op == graph.Conv {
				l.Groups += extra
			}
			l.Weights = slices.Concat(l.Weights, make([]float32, len(l.Weights)/narrow*extra))
			l.Bias = slices.Concat(l.Bias, make([]float32, len(l.Bias)/narrow*extra))
			l.Shape.C += extra
		}
		var weights []float32
		for tap := range slices.Chunk(g.Nodes[next[0]].Weights, narrow) {
			weights = append(append(weights, tap...), make([]float32, extra)...)
		}
		g.Nodes[next[0]].Weights = weights
	}
	return g
}
