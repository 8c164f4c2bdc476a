package onnx_test

import (
	"encoding/binary"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
	"pgregory.net/rapid"

	"lintel/inference/convert"
	"lintel/inference/convert/converttest"
	"lintel/inference/convert/onnx"
	"lintel/inference/litert"
	"lintel/testkit"
)

func field(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

func texts(number protowire.Number, values ...string) (b []byte) {
	for _, v := range values {
		b = append(b, field(number, []byte(v))...)
	}
	return b
}

func ints(number protowire.Number, values ...int) (b []byte) {
	for _, v := range values {
		b = protowire.AppendVarint(protowire.AppendTag(b, number, protowire.VarintType), uint64(v))
	}
	return b
}

func constant(name string, dims []int, values ...float32) []byte {
	raw, _ := binary.Append(nil, binary.LittleEndian, values)
	return field(5, ints(1, dims...), ints(2, 1), texts(8, name), field(9, raw))
}

func attribute(name string, values ...int) []byte {
	return field(5, texts(1, name), ints(8, values...))
}

func node(operator, output string, inputs []string, attributes ...[]byte) []byte {
	return field(1, texts(1, inputs...), texts(2, output), texts(4, operator), slices.Concat(attributes...))
}

// file is a model from "in", of one row and two columns, to "out".
func file(parts ...[]byte) []byte {
	var dims []byte
	for _, d := range []int{1, 3, 1, 2} {
		dims = append(dims, field(1, ints(1, d))...)
	}
	input := field(11, texts(1, "in"), field(2, field(1, field(2, dims))))
	return field(7, input, field(12, texts(1, "out")), slices.Concat(parts...))
}

func embedder() []byte {
	return file(
		constant("one", nil, 1), constant("filters", []int{2, 3, 1, 1}, 1, 1, 1, -1, 0, -1), constant("slopes", []int{2, 1, 1}, 0.1, 0.5),
		constant("zero", nil, 0), constant("rest", []int{1}, -1), constant("matrix", []int{4, 1}, 1, 10, 100, 1000),
		node("Sub", "centred", []string{"in", "one"}),
		node("Conv", "sums", []string{"centred", "filters"}, attribute("strides", 1, 1), attribute("pads", 0, 0, 0, 0)),
		node("PRelu", "bent", []string{"sums", "slopes"}),
		node("AveragePool", "pooled", []string{"bent"}, attribute("kernel_shape", 1, 1)),
		node("Shape", "shape", []string{"pooled"}),
		node("Gather", "batch", []string{"shape", "zero"}),
		node("Unsqueeze", "batches", []string{"batch"}, attribute("axes", 0)),
		node("Concat", "target", []string{"batches", "rest"}),
		node("Reshape", "flat", []string{"pooled", "target"}),
		node("MatMul", "out", []string{"flat", "matrix"}))
}

func TestReadKeepsTheOrderOfAFlattenedMap(t *testing.T) {
	g, err := onnx.Read(embedder())
	require.NoError(t, err)
	// The channels are (3, 12) and (-1, -4).
	require.Equal(t, []float32{3 + 120 - 100 - 4000}, converttest.Outputs(g, []float32{1, 2, 3, 4, 5, 6}))
}

func TestRefusalsNameTheCause(t *testing.T) {
	in := []string{"in"}
	for cause, model := range map[string][]byte{
		`"Erf", "LSTM"`:           file(node("LSTM", "a", in), node("Erf", "b", in), node("LSTM", "out", in)),
		"dilations":               file(node("MaxPool", "out", in, attribute("kernel_shape", 1, 1), attribute("dilations", 2, 2))),
		"must be a constant":      file(node("Conv", "out", []string{"in", "absent"})),
		"has 1 values":            file(constant("short", []int{2, 2}, 1)),
		"not a finite number":     file(constant("zero", nil, 0), node("Div", "out", []string{"in", "zero"})),
		"for each of 3 channels":  file(constant("row", []int{3}, 1, 2, 3), node("Add", "out", []string{"in", "row"})),
		"flattened feature map":   file(node("Flatten", "out", in)),
		"export the network in f": file(field(5, ints(2, 10))),
		"another format":          []byte("<html>Not found</html>"),
		"0 inputs":                nil,
	} {
		_, err := onnx.Read(model)
		require.ErrorContains(t, err, cause)
	}
}

func TestDamagedFilesAreRefusedOrRun(t *testing.T) {
	runtime := converttest.Runtime(t)
	rapid.Check(t, func(t *rapid.T) {
		random := converttest.Seeded(rapid.Uint64().Draw(t, "seed"))
		for range 100 {
			model := embedder()
			model[random.IntN(len(model))] = byte(random.IntN(1 << (1 + random.IntN(8))))
			g, err := onnx.Read(model)
			if err != nil || g.Shape(0).Elements() > 1000 {
				continue
			}
			converted, err := convert.Network{Graph: g, Input: convert.Input{Scale: 1}}.Float()
			if err != nil {
				continue
			}
			network, err := runtime.LoadBytes(converted, litert.Options{})
			require.NoError(t, err)
			require.NoError(t, network.Run())
			network.Close()
		}
	})
}

func TestOtherAuthorsNetworksRunOnXNNPACK(t *testing.T) {
	for path, values := range map[string]int{
		"peers/w600k_mbf.onnx": 512,
		"mirror/ShiqiYu/libfacedetection.train/0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx/yunet_n_320_320.onnx": 2100 * 16,
	} {
		content, err := os.ReadFile(testkit.Shared(t, path))
		require.NoError(t, err)
		g, err := onnx.Read(content)
		require.NoError(t, err)
		model, err := convert.Network{Graph: g, Input: convert.Input{Scale: 1}}.Dynamic()
		require.NoError(t, err)
		network, err := converttest.Runtime(t).LoadBytes(model, litert.Options{})
		require.NoError(t, err)
		require.True(t, network.Accelerated(), path)
		require.Len(t, converttest.Run(t, network, network.Pixels()), values)
		network.Close()
	}
}

func TestHardActivations(t *testing.T) {
	input, in := []float32{-4, -1.5, 0, 1.5, 4, 7}, []string{"in"}
	for want, model := range map[[6]float32][]byte{
		{-1, -1, 0, 1.5, 4, 6}:          file(constant("low", nil, -1), constant("high", nil, 6), node("Clip", "out", []string{"in", "low", "high"})),
		{0, 0.2, 0.5, 0.8, 1, 1}:        file(node("HardSigmoid", "out", in)),
		{0, -0.375, 0, 1.125, 4.0, 7.0}: file(node("HardSwish", "out", in)),
	} {
		g, err := onnx.Read(model)
		require.NoError(t, err)
		require.InDeltaSlice(t, want[:], converttest.Outputs(g, input), 1e-5)
	}
}

func TestOnlyALastNormalisationIsDropped(t *testing.T) {
	read := func(tail ...[]byte) ([]float32, error) {
		m, err := onnx.Parse(file(constant("two", nil, 2), node("GlobalAveragePool", "raw", []string{"in"}), slices.Concat(tail...)))
		require.NoError(t, err)
		m.DropNormalisation()
		g, err := m.Graph()
		if err != nil {
			return nil, err
		}
		return converttest.Outputs(g, []float32{2, 4, 6, 2, 4, 6}), nil
	}
	raw := []string{"raw"}
	for _, tail := range [][]byte{
		node("LpNormalization", "out", raw),
		slices.Concat(node("ReduceL2", "a", raw), node("Clip", "b", []string{"a"}), node("Shape", "c", raw),
			node("Expand", "d", []string{"b", "c"}), node("Div", "out", []string{"raw", "d"})),
	} {
		got, err := read(tail)
		require.NoError(t, err)
		require.Equal(t, []float32{2, 4, 6}, got)
	}
	got, err := read(node("Div", "out", []string{"raw", "two"}))
	require.NoError(t, err)
	require.Equal(t, []float32{1, 2, 3}, got)
	_, err = read(node("ReduceL2", "a", raw), node("Tanh", "b", []string{"a"}), node("Div", "out", []string{"raw", "b"}))
	require.ErrorContains(t, err, `"Tanh"`)
}
