package intake

import (
	"bytes"
	"encoding/binary"
)

// maxPixels is the largest picture that is decoded from a file. A baseline JPEG,
// as phones make, takes a fraction of the memory of other kinds.
func maxPixels(file []byte) int64 {
	if isBaselineJPEG(file) {
		return 51_000_000
	}
	return 26_000_000
}

func isBaselineJPEG(file []byte) bool {
	const baselineFrame, quantisers, huffman, restarts, firstApplication = 0xc0, 0xdb, 0xc4, 0xdd, 0xe0
	rest, isJPEG := bytes.CutPrefix(file, []byte{0xff, 0xd8})
	for isJPEG && len(rest) >= 4 && rest[0] == 0xff {
		marker := rest[1]
		if marker != quantisers && marker != huffman && marker != restarts && (marker < firstApplication || marker == 0xff) {
			return marker == baselineFrame
		}
		rest = rest[min(len(rest), 2+int(binary.BigEndian.Uint16(rest[2:]))):]
	}
	return false
}
