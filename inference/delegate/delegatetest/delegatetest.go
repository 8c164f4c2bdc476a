// Package delegatetest builds stand-ins for what vendors supply.
package delegatetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/stretchr/testify/require"

	"lintel/inference/convert/flat"
	"lintel/testkit"
)

// Plugin is the path of an external delegate that really computes, and that
// fails as its options tell it to: see testdata/plugin.c.
func Plugin(tb testing.TB) string { return build(tb, "libstandin.so", "-O1", "plugin.c") }

// NNAPI is the path of a library that holds each call to NNAPI's specification, and computes the result.
func NNAPI(tb testing.TB) string {
	return build(tb, "libneuralnetworks.so", "-O2", "-ftree-vectorize", "-fassociative-math", "-fno-signed-zeros", "-fno-trapping-math", "-ffinite-math-only",
		"nnapi.c", "nnapi_operations.c")
}

func build(tb testing.TB, name string, args ...string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	cc := exec.CommandContext(tb.Context(), "cc", append(append([]string{"-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o", path}, args...), "-lm")...)
	cc.Dir = filepath.Join(testkit.Root(), "inference/delegate/delegatetest/testdata")
	output, err := cc.CombinedOutput()
	require.NoError(tb, err, "%s", output)
	return path
}

// Compile does to an exported file what vendors' compilers do: beside it, it
// leaves one with a custom operator that only Plugin can run.
func Compile(tb testing.TB, path string) {
	tb.Helper()
	const modelCodes, codeNew, dequantize, custom = 1, 3, 6, 32
	file, err := os.ReadFile(path)
	require.NoError(tb, err)

	// FlatBuffers point forwards only, so the new entry goes at the end.
	b := flatbuffers.NewBuilder(0)
	name := b.CreateString("stand-in")
	b.StartObject(4)
	b.PrependInt32Slot(0, custom, 0)
	b.PrependUOffsetTSlot(1, name, 0)
	b.PrependInt32Slot(codeNew, custom, 0)
	b.Finish(b.EndObject())
	entry := len(file) + int(flatbuffers.GetUOffsetT(b.FinishedBytes()))
	file = append(file, b.FinishedBytes()...)
	file = file[:len(file):len(file)]

	root := flat.Root(file)
	for i, code := range root.Children(modelCodes) {
		if flat.Scalar[int32](code, codeNew) == dequantize {
			pointer := root.Vector(modelCodes, 4)[4*i:]
			flatbuffers.WriteUint32(pointer, uint32(entry-(len(file)-cap(pointer))))
		}
	}
	require.NoError(tb, os.WriteFile(strings.TrimSuffix(path, ".tflite")+"_standin.tflite", file, 0o600))
}
