package nnapi

// These mirror the declarations in NeuralNetworksTypes.h.
const (
	scalarInt32      = 1
	tensorFloat32    = 3
	tensorInt32      = 4
	tensorUint8      = 5
	scalarBool       = 6
	tensorPerChannel = 11
	tensorInt8       = 14

	opAdd           = 0
	opConcatenation = 2
	opConv          = 3
	opDepthwise     = 4
	opDepthToSpace  = 5
	opDequantize    = 6
	opDense         = 9
	opLogistic      = 14
	opMaxPool       = 17
	opMul           = 18
	opReshape       = 22
	opMean          = 31
	opPad           = 32
	opGroupedConv   = 55
	opPReLU         = 71
	opQuantize      = 72

	deviceCPU     = 2
	featureLevel4 = 30

	preferFastSingleAnswer = 1
)

type operandType struct {
	kind       int32
	rank       uint32
	dimensions *uint32
	scale      float32
	zero       int32
}

type channelScales struct {
	axis, count uint32
	scales      *float32
}
