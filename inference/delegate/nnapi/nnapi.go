// Package nnapi runs Lintel's TFLite models on Android's Neural Networks API,
// which some vendors bring to Linux. No build of LiteRT for Linux has a
// delegate for it. It needs feature level 4, the first with signed int8.
package nnapi

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// UsualLibrary is found wherever the system looks for libraries.
const UsualLibrary = "libneuralnetworks.so"

// Devices are the accelerators that the library offers. They run a driver's
// code, so they belong in a process that can be spared.
type Devices struct {
	library uintptr
	handles []uintptr
	names   []string
}

// Open leaves out the devices that are the CPU, where XNNPACK is far faster.
func Open(path string) (*Devices, error) {
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("this system has no NNAPI: %w", err)
	}
	d, c := &Devices{library: library}, calls{library: library}
	for i := range c.get("_getDeviceCount") {
		device := c.get("_getDevice", i)
		var name *byte
		c.do("Device_getName", device, uintptr(unsafe.Pointer(&name)))
		if c.get("Device_getType", device) != deviceCPU && c.get("Device_getFeatureLevel", device) >= featureLevel4 {
			d.handles, d.names = append(d.handles, device), append(d.names, unix.BytePtrToString(name))
		}
	}
	if c.err == nil && d.handles == nil {
		return nil, errors.New("NNAPI offers no accelerator of feature level 4 (Android 11) or later")
	}
	return d, c.err
}

// Name is the devices' own.
func (d *Devices) Name() string { return strings.Join(d.names, ", ") }

// calls makes a series of C calls, and skips all that follow a failure.
type calls struct {
	library uintptr
	err     error
}

// do calls a function that returns a result code.
//
//go:uintptrescapes
func (c *calls) do(name string, args ...uintptr) {
	if c.err != nil {
		return
	}
	var function uintptr
	if function, c.err = purego.Dlsym(c.library, "ANeuralNetworks"+name); c.err != nil {
		return
	}
	if code, _, _ := purego.SyscallN(function, args...); int32(code) != 0 {
		c.err = fmt.Errorf("ANeuralNetworks%s failed with code %d", name, int32(code))
	}
}

// get calls a function whose last parameter receives a handle or a number.
//
//go:uintptrescapes
func (c *calls) get(name string, args ...uintptr) (result uintptr) {
	c.into(name, args, uintptr(unsafe.Pointer(&result)))
	return result
}

//go:uintptrescapes
func (c *calls) into(name string, args []uintptr, result uintptr) {
	c.do(name, append(args, result)...)
}

// free works even after a failure.
func (c *calls) free(kind string, handle uintptr) {
	if handle != 0 {
		(&calls{library: c.library}).do(kind+"_free", handle) // It returns nothing.
	}
}

func address[T any](values []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(values)) }
