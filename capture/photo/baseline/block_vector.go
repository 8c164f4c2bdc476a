//go:build amd64 || arm64

package baseline

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

var hasVectors = runtime.GOARCH == "arm64" || cpu.X86.HasAVX2

//go:noescape
func renderVectors(pix *byte, stride int, terms []term)
