package pass

import (
	"slices"

	"lintel/inference/convert/graph"
)

// cheap is the number of products below which a layer costs next to nothing in
// float. Such layers come last and make the network's answer, so they stay exact.
const cheap = 1 << 18

// narrow is the number of products, for each value read or written, below which
// converting a layer's tensors takes longer than int8 saves, and errs the most.
const narrow = 64

// QuantiseWeights gives int8 weights to the convolutions that gain from them.
// Depthwise ones and the first are faster in float.
func QuantiseWeights(g *graph.Graph) *graph.Graph {
	g = g.Clone()
	for i, n := range g.Nodes {
		if plainConv(n) && n.In[0] != 0 && gainsFromInt8(n, narrow) {
			g.Nodes[i].Precision = graph.Dynamic
		}
	}
	return g
}

func gainsFromInt8(conv graph.Node, narrow int) bool {
	return len(conv.Weights)*conv.Shape.H*conv.Shape.W >= cheap && min(len(conv.Filter(0)), conv.Shape.C*conv.Window.Taps()) >= narrow
}

// QuantiseActivations makes the body of a calibrated network int8 throughout.
// The last convolutions, dense layers and gates keep their finer arithmetic:
// they cost little, and nothing after them averages their errors away.
func QuantiseActivations(g *graph.Graph) *graph.Graph {
	g = g.Clone()
	inner := feedsConv(g)
	coarse := func(in int) bool { return g.Nodes[in].Precision == graph.Static }
	for i, n := range g.Nodes {
		static := false
		switch n.Op {
		case graph.Input:
			static = true
		case graph.Conv:
			static = inner[i] && (g.Resizable || !n.Shape.Vector())
		case graph.Add, graph.MaxPool, graph.Mean, graph.Concat, graph.Double:
			static = (n.Op == graph.Mean || g.Resizable || !n.Shape.Vector()) && !slices.ContainsFunc(n.In, func(in int) bool { return in == 0 || !coarse(in) })
		}
		if static {
			g.Nodes[i].Precision = graph.Static
		}
		g.Nodes[i].Span = span(n.Ranges)
	}
	shareSpans(g)
	return g
}

// feedsConv reports, for each node, whether a convolution comes after it.
func feedsConv(g *graph.Graph) []bool {
	feeds := make([]bool, len(g.Nodes))
	for i, n := range slices.Backward(g.Nodes) {
		for _, in := range n.In {
			feeds[in] = feeds[in] || feeds[i] || n.Op == graph.Conv
		}
	}
	return feeds
}

// shareSpans widens spans until XNNPACK takes them. Operators that only move
// bytes need the span of their inputs, and a sum needs one that is not far off.
func shareSpans(g *graph.Graph) {
	for changed := true; changed; {
		changed = false
		for i := range g.Nodes {
			n := &g.Nodes[i]
			share := float32(1)
			switch {
			case n.Precision != graph.Static || n.Op == graph.Conv || n.Op == graph.Mean:
				continue
			case n.Op == graph.Add:
				share = 1.0 / 128
			}
			for _, in := range n.In {
				other := &g.Nodes[in]
				changed = widen(&n.Span, other.Span, share) || widen(&other.Span, n.Span, share) || changed
			}
		}
	}
}

// widen makes r hold a share of other, and reports whether it had to.
func widen(r *graph.Range, other graph.Range, share float32) bool {
	before := *r
	*r = r.Union(graph.Range{Low: other.Low * share, High: other.High * share})
	return *r != before
}
