package onnx_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/inference/convert"
	"lintel/inference/convert/onnx"
	"lintel/inference/convert/tflite"
)

// A file is refused, or gives a sound graph that can be written.
func FuzzONNX(f *testing.F) {
	in, channels := []string{"in"}, constant("c", []int{3}, 1, 2, 3)
	f.Add(embedder())
	f.Add(file(channels, node("BatchNormalization", "a", []string{"in", "c", "c", "c", "c"}), node("HardSwish", "b", []string{"a"}), node("Mul", "out", []string{"a", "b"})))
	f.Add(file(constant("twice", []int{4}, 1, 1, 2, 2), node("Resize", "a", []string{"in", "", "twice"}), node("MaxPool", "out", []string{"a"}, attribute("kernel_shape", 2, 2))))
	f.Add(file(node("Concat", "a", []string{"in", "in"}, attribute("axis", 1)), node("Transpose", "out", []string{"a"}, attribute("perm", 0, 2, 3, 1))))
	f.Add(file(node("GlobalAveragePool", "a", in), node("Flatten", "b", []string{"a"}), node("ReduceL2", "n", []string{"b"}), node("Div", "out", []string{"b", "n"})))
	f.Fuzz(func(t *testing.T, content []byte) {
		m, err := onnx.Parse(content)
		if err != nil {
			return
		}
		m.DropNormalisation()
		g, err := m.Graph()
		if err != nil {
			return
		}
		require.NoError(t, g.Clone().Err)
		if g.Moved() < 1<<16 {
			model, err := convert.Network{Graph: g, Input: convert.Input{Scale: 1}}.Float()
			require.True(t, err != nil || len(tflite.Decode(model).Outputs) == len(g.Outputs))
		}
	})
}
