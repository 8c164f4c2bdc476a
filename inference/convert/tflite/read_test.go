package tflite

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/inference/convert/graph"
)

func TestOperatorsAreNamedAsTheSchemaDoes(t *testing.T) {
	for op, name := range map[builtin]string{opConv: "CONV_2D", opPad: "PAD", opMean: "MEAN", opPReLU: "PRELU", opQuantize: "QUANTIZE", {code: 200}: "builtin 200"} {
		require.Equal(t, name, operatorName(op.code))
	}
}

func TestEveryMissingOperatorIsNamed(t *testing.T) {
	const softmax, tanh = 25, 28
	f := file{tensors: slices.Repeat([]tensor{{shape: []int{1, 4, 4, 3}}}, 4), outputs: []int{3}}
	for i, code := range []byte{tanh, softmax, tanh} {
		f.operators = append(f.operators, operator{builtin: builtin{code: code}, inputs: []int{i}, output: i + 1})
	}
	_, err := Read(f.encode(), 0, 0)
	require.ErrorContains(t, err, `cannot convert: "SOFTMAX", "TANH"`)
}

func TestANetworkWithoutOutputsIsRefused(t *testing.T) {
	model, err := Write(graph.New(graph.Shape{H: 4, W: 4, C: 3}))
	require.NoError(t, err)
	_, err = Read(model, 0, 0)
	require.ErrorContains(t, err, "no output")
}

func TestHalfFloats(t *testing.T) {
	for bits, want := range map[int]float32{0: 0, 0x3c00: 1, 0xc100: -2.5, 0x7bff: 65504, 1: 0x1p-24} {
		require.Equal(t, want, fromHalf(bits))
	}
}

func TestDamagedFilesNeverPanic(t *testing.T) {
	g := graph.New(graph.Shape{H: 4, W: 4, C: 3})
	conv := g.Convolve(0, graph.Square(3, 2, 1), 3, make([]float32, 27), make([]float32, 3))
	g.Outputs = []int{g.Dense(g.PReLU(conv, make([]float32, 3)), make([]float32, 24), make([]float32, 2))}
	model, err := Write(g)
	require.NoError(t, err)
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			damaged := slices.Clone(model)
			damaged[rapid.IntRange(0, len(model)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
			if g, err := Read(damaged, 0, 0); err == nil {
				require.NoError(t, g.Clone().Err)
			}
		}
	})
	_, err = Read(model[:len(model)/2], 0, 0)
	require.Error(t, err)
}

// Foreign is a model with operators that Write never emits, for the tests outside the package.
func Foreign() []byte {
	const relu6, sub, average, hardSwish, leaky = 21, 41, 1, 117, 98
	var w writer
	picture := tensor{shape: []int{1, 4, 4, 3}}
	x := w.add(tensor{shape: picture.shape, element: uint8Element, scales: []float32{1}})
	x = w.emit(opDequantize, picture, []int{x})
	x = w.emit(opMul, picture, []int{w.floats([]float32{0.05, 0.04, 0.03}, 3), x})
	y := w.emit(builtin{code: relu6}, picture, []int{w.emit(builtin{code: sub}, picture, []int{w.floats([]float32{7}, 1), x})})
	x = w.emit(builtin{code: hardSwish}, picture, []int{w.emit(builtin{code: sub}, picture, []int{x, y})})
	small := tensor{shape: []int{1, 2, 2, 3}}
	x = w.emit(builtin{average, opMaxPool.options}, small, []int{x}, paddingValid, 2, 2, 2, 2)
	const quarter = 0x3e800000 // as float32
	w.outputs = []int{w.emit(builtin{leaky, 75}, small, []int{x}, quarter)}
	return w.encode()
}
