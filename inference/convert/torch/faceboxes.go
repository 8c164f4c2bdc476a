package torch

import (
	"fmt"

	"lintel/inference/convert/graph"
)

// FaceBoxes wires the detector of Zhang et al. (2017). Its outputs are four
// offsets and two logits for each anchor. The graph is resizable.
func FaceBoxes(weights Weights, width, height int) (*graph.Graph, error) {
	b := newBuilder(weights, width, height)
	b.Resizable = true
	x := b.bothSigns(b.convNorm(0, "conv1", 4))
	x = b.bothSigns(b.convNorm(x, "conv2", 2))
	for i := 1; i <= 3; i++ {
		x = b.inception(x, fmt.Sprintf("inception%d.", i))
	}
	middle := b.basic(b.basic(x, "conv3_1", 1), "conv3_2", 2)
	coarse := b.basic(b.basic(middle, "conv4_1", 1), "conv4_2", 2)
	return b.finish(b.heads("loc", x, middle, coarse), b.heads("conf", x, middle, coarse))
}

func (b builder) basic(in int, block string, stride int) int {
	return b.ReLU(b.convNorm(in, block, stride))
}

// bothSigns is the concatenated ReLU, and the pool after it.
func (b builder) bothSigns(in int) int {
	pool := func(sign float32) int {
		// The pool's padding is free in a convolution, and a slow copy on its own.
		signed := b.ReLU(b.Convolve(in, graph.Square(1, 1, 1), b.Shape(in).C, b.PerChannel(in, sign), b.PerChannel(in, 0)))
		return b.Append(graph.Node{Op: graph.MaxPool, In: []int{signed}, Window: graph.Square(3, 2, 0)})
	}
	return b.Apply(graph.Concat, pool(1), pool(-1))
}

func (b builder) inception(in int, prefix string) int {
	chain := func(blocks ...string) int {
		x := in
		for _, block := range blocks {
			x = b.basic(x, prefix+block, 1)
		}
		return x
	}
	// The authors average and then convolve. With no bias the two commute,
	// and this way round there are a quarter as many channels to average.
	pooled := b.AveragePool(b.conv(in, prefix+"branch1x1_2.conv", 1), graph.Square(3, 1, 1))
	return b.Apply(graph.Concat,
		chain("branch1x1"),
		b.ReLU(b.norm(pooled, prefix+"branch1x1_2.bn")),
		chain("branch3x3_reduce", "branch3x3"),
		chain("branch3x3_reduce_2", "branch3x3_2", "branch3x3_3"))
}

func (b builder) heads(name string, levels ...int) int {
	var parts []int
	for i, level := range levels {
		parts = append(parts, b.Apply(graph.Flatten, b.conv(level, fmt.Sprintf("%s.%d", name, i), 1)))
	}
	return b.Apply(graph.Concat, parts...)
}
