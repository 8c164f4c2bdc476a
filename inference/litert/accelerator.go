package litert

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Accelerator takes the operators that it can, and leaves the rest to the CPU.
// It runs a driver's code, so it belongs in a process that can be spared. It
// lasts as long as that process, and serves one goroutine at a time.
type Accelerator struct {
	env uintptr
	gpu bool
	// calls keeps alive what C was lent.
	calls *calls
}

// GPU is LiteRT's own accelerator, whose library lies in dir. It runs on Vulkan.
func (r *Runtime) GPU(dir string) (*Accelerator, error) {
	c := &calls{Runtime: r}
	folder := environmentOption{tag: tagLibraryDir, kind: anyString, value: int64(c.lent.address(cString(dir)))}
	return &Accelerator{env: c.environment(acceleratorCPU|acceleratorGPU, folder), gpu: true, calls: c}, c.err
}

// Plugin is a vendor's external delegate. Each option is key=value.
func (r *Runtime) Plugin(path string, options []string) (*Accelerator, error) {
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	c := &calls{Runtime: r}
	p := &plugin{library: library, destroy: c.symbol(library, "tflite_plugin_destroy_delegate")}
	for _, option := range options {
		key, value, _ := strings.Cut(option, "=")
		p.keys, p.values = append(p.keys, cString(key)), append(p.values, cString(value))
	}
	p.report = purego.NewCallback(func(text *byte) { p.complaint = unix.BytePtrToString(text) })
	if c.err != nil {
		return nil, fmt.Errorf("it is not a TFLite delegate plugin: %w", c.err)
	}
	delegate, err := p.create()
	if err != nil {
		return nil, err
	}
	purego.SyscallN(p.destroy, delegate)

	// The first to be registered has the first pick of the operators.
	env := c.environment(0)
	c.register(env, p.functions(r), true)
	c.register(env, c.xnnpack(), false)
	return &Accelerator{env: env, calls: c}, c.err
}

type plugin struct {
	library, destroy, report uintptr
	keys, values             []unsafe.Pointer
	complaint                string
}

func (p *plugin) create() (uintptr, error) {
	var c calls
	p.complaint = "is its device attached, and are its options right?"
	delegate := c.call(p.library, "tflite_plugin_create_delegate",
		uintptr(unsafe.Pointer(unsafe.SliceData(p.keys))), uintptr(unsafe.Pointer(unsafe.SliceData(p.values))), uintptr(len(p.keys)), p.report)
	if c.err == nil && delegate == 0 {
		c.err = errors.New("it would not start: " + strings.TrimSpace(p.complaint))
	}
	return delegate, c.err
}

func (p *plugin) functions(r *Runtime) acceleratorDefinition {
	name := cString("plugin")
	return acceleratorDefinition{
		name:    purego.NewCallback(func(_ uintptr, out *unsafe.Pointer) int32 { *out = name; return 0 }),
		version: purego.NewCallback(func(_ uintptr, out *[3]int32) int32 { *out = [3]int32{1}; return 0 }),
		// LiteRT would silently pass over one that says NPU.
		hardware: purego.NewCallback(func(_ uintptr, out *int32) int32 { *out = acceleratorGPU; return 0 }),
		create: purego.NewCallback(func(_, _, _, _, wrapper uintptr) int32 {
			delegate, err := p.create()
			if err != nil {
				return statusFailure
			}
			return int32(new(calls).call(r.library, "LiteRtWrapDelegate", delegate, p.destroy, wrapper))
		}),
	}
}

// xnnpack is the definition of the CPU's accelerator.
func (c *calls) xnnpack() (d acceleratorDefinition) {
	var address uintptr
	c.call(c.libc, "memcpy", uintptr(unsafe.Pointer(&address)), c.symbol(c.library, "LiteRtStaticLinkedAcceleratorXnnpackDef"), unsafe.Sizeof(address))
	c.call(c.libc, "memcpy", uintptr(unsafe.Pointer(&d)), address, unsafe.Sizeof(d))
	return d
}

func (c *calls) register(env uintptr, d acceleratorDefinition, compiles bool) {
	a := c.get("CreateAccelerator")
	c.do("SetAcceleratorGetName", a, d.name)
	c.do("SetAcceleratorGetVersion", a, d.version)
	c.do("SetAcceleratorGetHardwareSupport", a, d.hardware)
	c.do("SetIsAcceleratorDelegateResponsibleForJitCompilation", a, purego.NewCallback(func(_ uintptr, out *bool) int32 { *out = compiles; return 0 }))
	c.do("SetDelegateFunction", a, d.create)
	c.do("RegisterAccelerator", env, a, 0, 0)
}

// environment has those of LiteRT's own accelerators that are in the mask.
func (c *calls) environment(mask int64, more ...environmentOption) uintptr {
	settings := append([]environmentOption{
		{tag: tagAccelerators, kind: anyInt, value: mask},
		{tag: tagLogSeverity, kind: anyInt, value: severitySilent},
	}, more...)
	return c.get("CreateEnvironment", uintptr(len(settings)), uintptr(unsafe.Pointer(&settings[0])))
}

// delegated counts a model's operators, and those that have left the CPU.
func (c *calls) delegated(compiled uintptr) (taken, all int) {
	metrics := c.get("CompiledModelGetDelegationMetrics", compiled)
	for i := range c.get("GetNumDelegationMetricsAccelerators", metrics) {
		entry := c.get("GetDelegationMetricsAccelerator", metrics, i)
		if c.get("GetAcceleratorDelegationMetricsHardwareType", entry) != acceleratorCPU {
			taken += int(c.get("GetAcceleratorDelegationMetricsDelegatedNodeCount", entry))
		}
	}
	return taken, int(c.get("GetDelegationMetricsTotalNodeCount", metrics))
}
