//go:build amd64 || arm64

package match

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

var hasVectors = runtime.GOARCH == "arm64" || cpu.X86.HasAVX2

func distances(probe *signs, rows []signs, out []uint16) {
	done := 0
	if hasVectors {
		done = len(rows) &^ 3
		vectorDistances(probe, rows[:done], out[:done])
	}
	plainDistances(probe, rows[done:], out[done:])
}

func dot(a, b []byte) int32 {
	if !hasVectors {
		return plainDot(a, b)
	}
	done := len(a) &^ 31
	return vectorDot(a[:done], b[:done]) + plainDot(a[done:], b[done:])
}

// vectorDistances takes rows in fours.
//
//go:noescape
func vectorDistances(probe *signs, rows []signs, out []uint16)

// vectorDot takes bytes in thirty-twos.
//
//go:noescape
func vectorDot(a, b []byte) int32

// prefetch asks for bytes that will soon be read.
//
//go:noescape
func prefetch(b []byte)
