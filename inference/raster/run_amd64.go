package raster

import "golang.org/x/sys/cpu"

func blendRun(out, pix []byte, stride int, at, step place) {
	if cpu.X86.HasAVX {
		blendRunAVX(out, pix, stride, at, step)
	} else {
		blendRunPlainly(out, pix, stride, at, step)
	}
}

//go:noescape
func blendRunAVX(out, pix []byte, stride int, at, step place)

func halveRun(out, pix []byte, stride int) {
	if cpu.X86.HasAVX {
		halveRunAVX(out, pix, stride)
	} else {
		halveRunPlainly(out, pix, stride)
	}
}

//go:noescape
func halveRunAVX(out, pix []byte, stride int)
