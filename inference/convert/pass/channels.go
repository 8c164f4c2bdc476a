package pass

import (
	"slices"

	"lintel/inference/convert/graph"
)

// These passes change how many channels a layer has, and none of the answers.
// They leave Ranges as they were, so they are not for a graph that is to be Static.

// lanes is how many floats fill a cache line.
const lanes = 16

// Widen adds channels of zeros inside each bottleneck, up to a multiple of lanes,
// so that each place fills whole vectors and cache lines.
func Widen(g *graph.Graph) *graph.Graph {
	return rechannel(g,
		func(n graph.Node) bool { return n.Op == graph.PReLU || n.Op == graph.MaxPool || n.Depthwise() },
		func(n graph.Node) (channels []int) {
			for channel := range (n.Shape.C + lanes - 1) / lanes * lanes {
				channels = append(channels, channel)
			}
			return channels
		})
}

// Prune drops the channels that training has shut: their weights have decayed
// to nothing, and a ReLU turns their bias into zero.
func Prune(g *graph.Graph) *graph.Graph {
	const nothing = 1e-20
	return rechannel(g,
		func(n graph.Node) bool { return n.Op == graph.MaxPool },
		func(n graph.Node) (open []int) {
			for channel, bias := range n.Bias {
				filter := n.Filter(channel)
				if !n.ReLU || bias > 0 || max(slices.Max(filter), -slices.Min(filter)) > nothing {
					open = append(open, channel)
				}
			}
			return open
		})
}

// rechannel gives each plain convolution the channels that choose lists; one past
// its last is zeros. It does so wherever they go only through nodes that carry
// them apart, to other plain convolutions.
func rechannel(g *graph.Graph, carries func(graph.Node) bool, choose func(graph.Node) []int) *graph.Graph {
	g = g.Clone()
	readers := g.Readers()
	for i, n := range g.Nodes {
		if !plainConv(n) {
			continue
		}
		holders, ends, closed := []int{i}, []int(nil), true
		for k := 0; k < len(holders); k++ {
			for _, reader := range readers[holders[k]] {
				switch {
				case reader >= 0 && plainConv(g.Nodes[reader]):
					ends = append(ends, reader)
				case reader >= 0 && carries(g.Nodes[reader]):
					holders = append(holders, reader)
				default:
					closed = false
				}
			}
		}
		channels := choose(n)
		if !closed || len(channels) == 0 {
			continue
		}
		for _, holder := range holders {
			h := &g.Nodes[holder]
			if h.Groups > 1 {
				h.Groups = len(channels)
			}
			h.Weights, h.Bias, h.Shape.C = pick(h.Weights, n.Shape.C, channels), pick(h.Bias, n.Shape.C, channels), len(channels)
		}
		for _, end := range ends {
			var weights []float32
			for tap := range slices.Chunk(g.Nodes[end].Weights, n.Shape.C) {
				weights = append(weights, pick(tap, n.Shape.C, channels)...)
			}
			g.Nodes[end].Weights = weights
		}
	}
	return g
}

func plainConv(n graph.Node) bool { return n.Op == graph.Conv && n.Groups == 1 }

// pick returns some of the count equal parts of values.
func pick(values []float32, count int, parts []int) []float32 {
	size := len(values) / count
	picked := make([]float32, 0, size*len(parts))
	for _, part := range parts {
		if part < count {
			picked = append(picked, values[part*size:][:size]...)
		} else {
			picked = append(picked, make([]float32, size)...)
		}
	}
	return picked
}
