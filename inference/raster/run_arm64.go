package raster

//go:noescape
func blendRun(out, pix []byte, stride int, at, step place)

//go:noescape
func halveRun(out, pix []byte, stride int)
