package litert

import "unsafe"

// These mirror the declarations in LiteRT's litert/c headers.
const (
	acceleratorCPU = 1
	acceleratorGPU = 2

	statusFailure = 3

	tagLibraryDir   = 22
	tagAccelerators = 24
	tagLogSeverity  = 25
	anyInt          = 2
	anyString       = 8
	severitySilent  = 4

	elementFloat32 = 1
	elementUint8   = 3
	elementInt8    = 9

	xnnpackHalf = "flags = 7\n"
	gpuSingle   = "precision = 2\n"

	// bufferAlignment is what the library demands of memory that it is lent.
	bufferAlignment = 64
	// bufferSlack is room for XNNPACK's kernels, which read past the end.
	bufferSlack = 128
)

type environmentOption struct {
	tag, _, kind, _ int32
	value           int64
}

// acceleratorDefinition holds C functions.
type acceleratorDefinition struct {
	_                                  uint64
	name, version, hardware, _, create uintptr
}

type layout struct {
	rankAndFlags uint32
	dims         [8]int32
	_            [8]uint32 // strides
}

func (l layout) rank() int { return int(l.rankAndFlags & 0x7f) }

func (l layout) elements() int {
	n := 1
	for _, d := range l.dims[:l.rank()] {
		n *= int(d)
	}
	return n
}

type tensorType struct {
	element int32
	layout
}

// loans keeps Go memory alive and on the heap, where it does not move, while C
// has its address. A runtime.Pinner would crash the program over a missed Close.
type loans []unsafe.Pointer

func (l *loans) address(memory unsafe.Pointer) uintptr {
	*l = append(*l, memory)
	return uintptr(memory)
}

// alignedBytes is Go memory, so a slice of it stays safe to touch after Close.
func alignedBytes(size int) []byte {
	memory := make([]byte, size+bufferAlignment+bufferSlack)
	start := int(-uintptr(unsafe.Pointer(&memory[0])) % bufferAlignment)
	return memory[start : start+size : start+size]
}
