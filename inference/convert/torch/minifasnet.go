package torch

import (
	"fmt"

	"lintel/inference/convert/graph"
)

// MiniFASNet wires Minivision's liveness network, which gives three logits.
// The weights say which variant it is.
func MiniFASNet(weights Weights, width, height int) (*graph.Graph, error) {
	b := newBuilder(weights, width, height)
	x := b.leaky(b.leaky(0, "conv1", 2), "conv2_dw", 1)
	for stage := 3; stage <= 5; stage++ {
		x = b.bottleneck(x, fmt.Sprintf("conv_%d%d", stage-1, stage), 2)
		for i := 0; ; i++ {
			block := fmt.Sprintf("conv_%d.model.%d", stage, i)
			if !b.has(block + ".conv.conv") {
				break
			}
			x = b.Apply(graph.Add, x, b.excite(b.bottleneck(x, block, 1), block))
		}
	}
	x = b.convNorm(b.leaky(x, "conv_6_sep", 1), "conv_6_dw", whole)
	return b.finish(b.linear(b.norm(b.linear(x, "linear"), "bn"), "prob"))
}

func (b builder) leaky(in int, block string, stride int) int {
	return b.PReLU(b.convNorm(in, block, stride), b.vector(block+".prelu.weight"))
}

func (b builder) bottleneck(in int, block string, stride int) int {
	return b.convNorm(b.leaky(b.leaky(in, block+".conv", 1), block+".conv_dw", stride), block+".project", 1)
}

// excite applies the block's squeeze-and-excitation gate, if it has one.
func (b builder) excite(in int, block string) int {
	if !b.has(block + ".se_module.fc1") {
		return in
	}
	gate := b.ReLU(b.norm(b.conv(b.Apply(graph.Mean, in), block+".se_module.fc1", 1), block+".se_module.bn1"))
	gate = b.norm(b.conv(gate, block+".se_module.fc2", 1), block+".se_module.bn2")
	return b.Apply(graph.Mul, in, b.Apply(graph.Sigmoid, gate))
}
