//go:build !amd64 && !arm64

package baseline

const hasVectors = false

func renderVectors(*byte, int, []term) {}
