// Package litert runs TFLite networks on LiteRT's C library, without cgo.
// No C pointer leaves it.
package litert

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Runtime is the loaded library. It is safe for concurrent use, and stays
// loaded until the process ends.
type Runtime struct {
	library, libc uintptr
}

// Open loads libLiteRt.so from path.
func Open(path string) (*Runtime, error) {
	libc, err := loadLibc()
	if err != nil {
		return nil, fmt.Errorf("LiteRT needs glibc: %w", err)
	}
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("load LiteRT, which needs Debian 12, Ubuntu 22.04 or newer: %w", err)
	}
	return &Runtime{library: library, libc: libc}, nil
}

// loadLibc also points C's stderr stream at /dev/null, for the whole process:
// TFLite prints to it whatever severity is set. Descriptor 2, which Go writes
// to, is left alone.
var loadLibc = sync.OnceValues(func() (uintptr, error) {
	libc, err := purego.Dlopen("libc.so.6", purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return 0, err
	}
	stderr, err := purego.Dlsym(purego.RTLD_DEFAULT, "stderr")
	if err != nil {
		return 0, err
	}
	var c calls
	// glibc gives each thread an arena, whose free top malloc_trim does not reach,
	// and Go runs a network on any thread. So memory would creep up, arena by arena.
	const trimThreshold, arenaMax = ^uintptr(0), ^uintptr(7) // -1 and -8
	c.call(libc, "mallopt", arenaMax, 1)
	c.call(libc, "mallopt", trimThreshold, 128<<10)
	null := c.call(libc, "fopen", uintptr(cString("/dev/null")), uintptr(cString("we")))
	if null != 0 {
		c.call(libc, "memcpy", stderr, uintptr(unsafe.Pointer(&null)), unsafe.Sizeof(null))
	}
	return libc, c.err
})

// Trim hands the memory that the library has freed back to the system.
func (r *Runtime) Trim() {
	new(calls).call(r.libc, "malloc_trim", 0)
}

// calls makes a series of C calls, and skips all that follow a failure.
type calls struct {
	*Runtime
	lent loans
	err  error
}

func (c *calls) symbol(library uintptr, name string) (address uintptr) {
	if c.err == nil {
		address, c.err = purego.Dlsym(library, name)
	}
	return address
}

//go:uintptrescapes
func (c *calls) call(library uintptr, name string, args ...uintptr) (result uintptr) {
	if function := c.symbol(library, name); c.err == nil {
		result, _, _ = purego.SyscallN(function, args...)
	}
	return result
}

// do calls a LiteRt function that returns a status.
//
//go:uintptrescapes
func (c *calls) do(name string, args ...uintptr) {
	if status := int32(c.call(c.library, "LiteRt"+name, args...)); status != 0 {
		c.err = fmt.Errorf("LiteRt%s failed with status %d", name, status)
	}
}

// get calls a LiteRt function whose last parameter receives a handle or a size.
//
//go:uintptrescapes
func (c *calls) get(name string, args ...uintptr) uintptr {
	result := new(uintptr)
	c.do(name, append(args, c.lent.address(unsafe.Pointer(result)))...)
	return *result
}

func cString(s string) unsafe.Pointer {
	return unsafe.Pointer(&append([]byte(s), 0)[0])
}
