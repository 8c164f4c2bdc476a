//go:build amd64 || arm64

package photo

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// Each of these does the start of a row, and returns how much. The caller's
// plain loop does the rest, and the tests hold the two equal.

var hasVectors = runtime.GOARCH == "arm64" || cpu.X86.HasAVX2

// convertPairs is convertRow at fullLevels, where two pixels share their colour.
func convertPairs(to, luma, cbs, crs []byte) int {
	count := inSixteens(len(luma))
	vectorConvert(to[:3*count], luma[:count], cbs[:count/2], crs[:count/2])
	return count
}

// addBytes is addRow.
func addBytes(sums []uint32, row []byte, weight int) int {
	count := inSixteens(len(row))
	vectorAdd(sums[:count], row[:count], weight)
	return count
}

func inSixteens(count int) int {
	if !hasVectors {
		return 0
	}
	return count &^ 15
}

//go:noescape
func vectorConvert(to, luma, cbs, crs []byte)

//go:noescape
func vectorAdd(sums []uint32, row []byte, weight int)
