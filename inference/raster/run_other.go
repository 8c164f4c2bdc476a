//go:build !amd64 && !arm64

package raster

var blendRun, halveRun = blendRunPlainly, halveRunPlainly
