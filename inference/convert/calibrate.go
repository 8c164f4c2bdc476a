package convert

import (
	"context"
	"errors"
	"fmt"
	"math"

	"lintel/face"
	"lintel/inference/convert/graph"
	"lintel/inference/convert/tflite"
	"lintel/inference/litert"
)

// Calibration holds the extremes that each channel reached on sample pictures:
// for each convolution, activation and sum, two bytes a channel. They are the
// sizes of the lowest and the highest value, on a logarithmic scale.
type Calibration [][]byte

const (
	stepsPerOctave = 8
	codeOfOne      = 160
)

func encodeSize(size float32) byte {
	return byte(max(0, min(255, math.Ceil(math.Log2(float64(size))*stepsPerOctave)+codeOfOne)))
}

func decodeSize(code byte) float32 {
	if code == 0 {
		return 0
	}
	return float32(math.Exp2((float64(code) - codeOfOne) / stepsPerOctave))
}

// stored lists the nodes that a Calibration holds. The others only rearrange values.
func stored(g *graph.Graph) (nodes []int) {
	for i, n := range g.Nodes {
		switch n.Op {
		case graph.Conv, graph.PReLU, graph.Add, graph.Mul, graph.Sigmoid, graph.Mean:
			nodes = append(nodes, i)
		}
	}
	return nodes
}

// Calibrate runs the network in float on pictures that are ready for it.
func (n Network) Calibrate(ctx context.Context, runtime *litert.Runtime, samples []face.Image) (Calibration, error) {
	if len(samples) == 0 {
		return nil, errors.New("there are no pictures to calibrate on")
	}
	g := n.measured()
	g.Outputs = stored(g)
	model, err := tflite.Write(g)
	if err != nil {
		return nil, err
	}
	calibration := make(Calibration, len(g.Outputs))
	for i, node := range g.Outputs {
		calibration[i] = make([]byte, 2*g.Shape(node).C)
	}
	for _, sample := range samples {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var options litert.Options
		if g.Resizable {
			options.Width, options.Height = sample.Width, sample.Height
		}
		network, err := runtime.LoadBytes(model, options)
		if err != nil {
			return nil, err
		}
		err = calibration.observe(network, sample)
		network.Close()
		if err != nil {
			return nil, err
		}
	}
	return calibration, nil
}

func (c Calibration) observe(network *litert.Network, sample face.Image) error {
	if width, height := network.Size(); sample.Width != width || sample.Height != height {
		return fmt.Errorf("a sample is %dx%d, and the network takes %dx%d", sample.Width, sample.Height, width, height)
	}
	copy(network.Pixels(), sample.Pix)
	if err := network.Run(); err != nil {
		return err
	}
	for i, codes := range c {
		ranges := make([]graph.Range, len(codes)/2)
		for values := network.Output(i); len(values) > 0; values = values[len(ranges):] {
			for channel, r := range ranges {
				ranges[channel] = r.Union(graph.Range{Low: values[channel], High: values[channel]})
			}
		}
		for channel, r := range ranges {
			codes[2*channel] = max(codes[2*channel], encodeSize(-r.Low))
			codes[2*channel+1] = max(codes[2*channel+1], encodeSize(r.High))
		}
	}
	return nil
}

// ErrCalibration means that a Calibration was not made for this network.
var ErrCalibration = errors.New("the calibration does not fit the network")

// apply sets the Ranges of every node.
func (c Calibration) apply(g *graph.Graph) error {
	nodes := stored(g)
	if len(nodes) != len(c) {
		return errors.Join(g.Err, ErrCalibration)
	}
	for i, codes := range c {
		n := &g.Nodes[nodes[i]]
		if len(codes) != 2*n.Shape.C {
			return ErrCalibration
		}
		for ; len(codes) > 0; codes = codes[2:] {
			n.Ranges = append(n.Ranges, graph.Range{Low: -decodeSize(codes[0]), High: decodeSize(codes[1])})
		}
	}
	for i := range g.Nodes {
		// Rearranged channels keep their ranges, which a Flatten repeats for each place.
		for n := &g.Nodes[i]; len(n.Ranges) < n.Shape.C; {
			if n.Op == graph.Input {
				n.Ranges = append(n.Ranges, graph.Range{Low: -float32(g.Zero), High: float32(255 - g.Zero)})
			}
			for _, in := range n.In {
				n.Ranges = append(n.Ranges, g.Nodes[in].Ranges...)
			}
		}
	}
	return nil
}
