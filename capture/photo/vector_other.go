//go:build !amd64 && !arm64

package photo

func convertPairs(_, _, _, _ []byte) int { return 0 }

func addBytes([]uint32, []byte, int) int { return 0 }
