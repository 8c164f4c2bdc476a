package torch_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/inference/convert/torch"
)

const stored = 24

// matrix is a file with one tensor, "w", on a storage that counts up from 0. Pickle itself is a library's to read.
func matrix(offset, rows, columns, rowStride, columnStride int8) []byte {
	const key = "V0\n"
	file := fmt.Appendf(nil, "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.\x80\x02M\xe9\x03.\x80\x02}."+
		"\x80\x02ccollections\nOrderedDict\n)RVw\nctorch._utils\n_rebuild_tensor_v2\n("+
		"(Vstorage\nctorch\nFloatStorage\n"+key+"Vcpu\nI%d\nNtQI%d\n(I%d\nI%d\nt(I%d\nI%d\nt\x89NtRs.\x80\x02]"+key+"a.",
		stored, offset, rows, columns, rowStride, columnStride)
	file = binary.LittleEndian.AppendUint64(file, stored)
	for i := range stored {
		file, _ = binary.Append(file, binary.LittleEndian, float32(i))
	}
	return file
}

// A tensor is refused, or holds the values that its offset and strides point to.
func FuzzTorch(f *testing.F) {
	path := filepath.Join(f.TempDir(), "weights.pth")
	require.NoError(f, os.WriteFile(path, matrix(2, 3, 4, 4, 1), 0o600))
	_, err := torch.Load(path)
	require.NoError(f, err)

	f.Add(int8(2), int8(3), int8(4), int8(4), int8(1))
	f.Add(int8(0), int8(3), int8(4), int8(1), int8(3))
	f.Fuzz(func(t *testing.T, offset, rows, columns, rowStride, columnStride int8) {
		require.NoError(t, os.WriteFile(path, matrix(offset, rows, columns, rowStride, columnStride), 0o600))
		weights, err := torch.Load(path)
		if err != nil {
			return
		}
		var want []float32
		for row := range int(rows) {
			for column := range int(columns) {
				want = append(want, float32(int(offset)+row*int(rowStride)+column*int(columnStride)))
			}
		}
		require.Equal(t, want, append([]float32(nil), weights["w"].Data...))
	})
}
