//go:build !amd64 && !arm64

package match

func distances(probe *signs, rows []signs, out []uint16) { plainDistances(probe, rows, out) }

func dot(a, b []byte) int32 { return plainDot(a, b) }

func prefetch([]byte) {}
