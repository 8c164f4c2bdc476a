package raster

//go:noescape
func blendRun(out, pix []byte, stride int, at, step place)
