package pass

import (
	"math"

	"lintel/inference/convert/graph"
)

// faintest bounds how far a channel is raised against the loudest in its
// tensor. One that calibration hardly excited may yet wake on other pictures.
const faintest = 1.0 / 16

// Equalise rescales channels towards one range, so that a tensor's single
// int8 scale serves them all, and has the convolutions that read them undo
// it. The graph must be calibrated.
func Equalise(g *graph.Graph) *graph.Graph {
	g = g.Clone()
	wires := traceWires(g)
	gains := make([][]float32, len(g.Nodes))
	for i, n := range g.Nodes {
		for channel, w := range wires[i] {
			gain := w.root().gain()
			gains[i] = append(gains[i], gain)
			n.Ranges[channel].Low *= gain
			n.Ranges[channel].High *= gain
		}
		if n.Op == graph.Conv {
			scaleOutputs(n, gains[i])
			divideInputs(n, gains[n.In[0]])
		}
	}
	return g
}

// wire is a channel, from the convolutions that make it to those that read it,
// through the operators that a positive factor passes unchanged.
type wire struct {
	joined *wire
	peak   float32
	fixed  bool // something cannot undo a factor
	mixed  bool // a reader sums it with other channels
}

func (w *wire) root() *wire {
	for w.joined != nil {
		w = w.joined
	}
	return w
}

func (w *wire) join(o *wire) {
	if w, o = w.root(), o.root(); w != o {
		o.joined, w.peak, w.fixed, w.mixed = w, max(w.peak, o.peak), w.fixed || o.fixed, w.mixed || o.mixed
	}
}

func (w *wire) gain() float32 {
	switch {
	case w.fixed || w.peak == 0:
		return 1
	case w.mixed: // What the activations gain, the reader's weights lose, so stop short.
		return float32(math.Pow(float64(w.peak), -0.75))
	}
	return 1 / w.peak
}

// traceWires returns the wire of each channel of each node.
func traceWires(g *graph.Graph) [][]*wire {
	wires := make([][]*wire, len(g.Nodes))
	fix := func(nodes ...int) {
		for _, node := range nodes {
			for _, w := range wires[node] {
				w.root().fixed = true
			}
		}
	}
	for i, n := range g.Nodes {
		switch n.Op {
		case graph.PReLU, graph.MaxPool, graph.Mean, graph.Double, graph.Concat:
			for _, in := range n.In {
				wires[i] = append(wires[i], wires[in]...)
			}
		case graph.Add:
			wires[i] = wires[n.In[0]]
			for channel, w := range wires[i] {
				w.join(wires[n.In[1]][channel])
			}
		case graph.Mul:
			wires[i] = wires[n.In[0]]
			fix(n.In[1])
		case graph.Conv:
			wires[i] = newWires(n.Shape.C)
			for _, w := range wires[n.In[0]] {
				w.root().mixed = w.root().mixed || !n.Depthwise()
			}
		default:
			wires[i] = newWires(n.Shape.C)
			fix(i)
			fix(n.In...)
		}
		floor := faintest * peak(span(n.Ranges))
		for channel, w := range wires[i] {
			w.root().peak = max(w.root().peak, peak(n.Ranges[channel]))
			if n.Op == graph.Conv {
				w.peak = max(w.peak, floor)
			}
		}
	}
	fix(g.Outputs...)
	return wires
}

func newWires(channels int) []*wire {
	wires := make([]*wire, channels)
	for i := range wires {
		wires[i] = new(wire)
	}
	return wires
}

func peak(r graph.Range) float32 { return max(-r.Low, r.High) }

func span(ranges []graph.Range) (all graph.Range) {
	for _, r := range ranges {
		all = all.Union(r)
	}
	return all
}
