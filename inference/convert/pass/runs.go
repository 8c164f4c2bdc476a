package pass

import "lintel/inference/convert/graph"

const (
	// Shorter runs of a convolution end in part-filled tiles too often, and longer ones err more.
	shortestRun, longestRun = 64, 100
	// narrowInRuns is narrow for a layer that is quantised in runs.
	narrowInRuns = 16
	// wide is the most channels after a PReLU whose rare, large values do not spoil a shared scale.
	wide = 128
	// mostSlopes is how many a PReLU may repeat its own to, and still find them in the nearest cache.
	mostSlopes = 1024
)

// InRuns follows QuantiseWeights, and has pointwise layers take runs of places where
// XNNPACK would take each alone. A PReLU only saves calls by that. A convolution saves
// finding a scale for each place, which takes as long as 10,000 products; so int8
// pays in narrower layers, and the network errs about half as much again.
func InRuns(g *graph.Graph) *graph.Graph {
	g = g.Clone()
	if g.Resizable {
		return g
	}
	depth := 0
	for i, n := range g.Nodes {
		if n.Op == graph.PReLU {
			g.Nodes[i].Run = longestRunOf(n.Shape, mostSlopes/n.Shape.C)
		}
		if !plainConv(n) {
			continue
		}
		depth++
		in, run := &g.Nodes[n.In[0]], longestRunOf(n.Shape, longestRun)
		if !n.Window.Pointwise() || run < shortestRun || in.Op == graph.PReLU && in.Shape.C > min(wide, n.Shape.C) {
			continue
		}
		// The first two still read little but colours, whose small differences int8 blurs.
		if depth > 2 && gainsFromInt8(n, narrowInRuns) {
			g.Nodes[i].Precision, g.Nodes[i].Run = graph.Dynamic, run
			// Reshaping a sum, which the next sum reads too, would copy it.
			if in.Op == graph.Add {
				in.Run = run
			}
		}
	}
	return g
}

// longestRunOf divides a tensor's places evenly, or is 0.
func longestRunOf(s graph.Shape, most int) int {
	for most > 0 && s.H*s.W%most != 0 {
		most--
	}
	return most
}
