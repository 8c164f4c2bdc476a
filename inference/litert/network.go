package litert

import (
	"bytes"
	"crypto/subtle"
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Options say how to run a network.
type Options struct {
	// Threads is how many threads one Run may use; zero means one.
	Threads int
	// Width and Height, unless zero, resize a fully convolutional network's input.
	Width, Height int
	// Half computes a float model in 16 bits, on the GPU if there is one, or else on the CPU.
	Half bool
	// Accelerator is nil for the CPU alone.
	Accelerator *Accelerator
}

// Network is a compiled network that takes a picture's bytes and gives floats.
// It is not safe for concurrent use, but networks share nothing with each other.
type Network struct {
	runtime       *Runtime
	model         []byte // mapped from the file
	width, height int
	pixels        []byte
	signed        []byte // pixels less 128, for a network whose input is int8
	outputs       [][]float32
	accelerated   bool
	taken, all    int  // operators
	warm          bool // it has run

	run     uintptr
	runArgs []uintptr
	owned   []handle // in the order of creation
	lent    loans
}

// handle is a C object, with the kind that names its destructor.
type handle struct {
	kind    string
	pointer uintptr
}

// Load compiles the TFLite model in file, which the caller may then close.
// The library does not notice damaged weights: check the file first.
func (r *Runtime) Load(file *os.File, options Options) (*Network, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	model, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", file.Name(), err)
	}
	n := &Network{runtime: r, model: model}
	c := &calls{Runtime: r}
	signature, compiled := n.compile(c, options)
	input := n.bindInput(c, signature, compiled, options.Width, options.Height)
	outputs := n.bindOutputs(c, signature, compiled)
	n.run = c.symbol(r.library, "LiteRtRunCompiledModel")
	if c.err != nil {
		n.Close()
		return nil, fmt.Errorf("load %s: %w", file.Name(), c.err)
	}
	n.runArgs = []uintptr{
		compiled, 0,
		1, n.lent.address(unsafe.Pointer(&input)),
		uintptr(len(outputs)), n.lent.address(unsafe.Pointer(&outputs[0])),
	}
	return n, nil
}

// LoadBytes is Load for a model that is in memory.
func (r *Runtime) LoadBytes(model []byte, options Options) (*Network, error) {
	fd, err := unix.MemfdCreate("model", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("hold the model in memory: %w", err)
	}
	file := os.NewFile(uintptr(fd), "the model")
	defer file.Close()
	if _, err := file.Write(model); err != nil {
		return nil, err
	}
	return r.Load(file, options)
}

func (n *Network) own(kind string, pointer uintptr) uintptr {
	if pointer != 0 {
		n.owned = append(n.owned, handle{kind, pointer})
	}
	return pointer
}

func (n *Network) compile(c *calls, o Options) (signature, compiled uintptr) {
	options := n.own("Options", c.get("CreateOptions"))
	configure := func(id, toml string) {
		payload := c.call(c.libc, "strdup", uintptr(cString(toml)))
		c.do("AddOpaqueOptions", options, c.get("CreateOpaqueOptions", uintptr(cString(id)), payload, c.symbol(c.libc, "free")))
	}
	cpu := fmt.Sprintf("num_threads = %d\n", max(1, o.Threads))
	var env uintptr
	if o.Accelerator == nil {
		env = n.own("Environment", c.environment(acceleratorCPU))
		c.do("SetOptionsHardwareAccelerators", options, acceleratorCPU)
		if o.Half {
			cpu += xnnpackHalf
		}
	} else {
		env = o.Accelerator.env
		c.do("SetOptionsHardwareAccelerators", options, acceleratorCPU|acceleratorGPU)
		if o.Accelerator.gpu && !o.Half {
			configure("gpu_options", gpuSingle)
		}
	}
	configure("cpu_options", cpu)

	model := n.own("Model", c.get("CreateModelFromBuffer", env, uintptr(unsafe.Pointer(&n.model[0])), uintptr(len(n.model))))
	compiled = n.own("CompiledModel", c.get("CreateCompiledModel", env, model, options))
	c.do("CompiledModelIsFullyAccelerated", compiled, uintptr(unsafe.Pointer(&n.accelerated)))
	n.taken, n.all = c.delegated(compiled)
	return c.get("GetModelSignature", model, 0), compiled
}

func (n *Network) bindInput(c *calls, signature, compiled uintptr, width, height int) (buffer uintptr) {
	var input tensorType
	c.do("GetRankedTensorType", c.get("GetSignatureInputTensorByIndex", signature, 0), uintptr(unsafe.Pointer(&input)))
	if c.err != nil {
		return 0
	}
	// The last dimension may hold several neighbouring pixels.
	group := int(input.dims[3]) / 3
	if input.element != elementUint8 && input.element != elementInt8 || input.rank() != 4 || group < 1 || input.dims[3]%3 != 0 {
		c.err = errors.New("the network's input is not a picture of bytes")
		return 0
	}
	if width != 0 || height != 0 {
		if width < 1 || height < 1 || width%group != 0 {
			c.err = fmt.Errorf("the network cannot take %dx%d pixels", width, height)
			return 0
		}
		input.dims[1], input.dims[2] = int32(height), int32(width/group)
		c.do("CompiledModelResizeInputTensorNonStrict", compiled, 0, 0, uintptr(unsafe.Pointer(&input.dims)), 4)
	}
	n.width, n.height = int(input.dims[2])*group, int(input.dims[1])
	n.pixels = alignedBytes(input.elements())
	if input.element == elementInt8 {
		n.signed = alignedBytes(len(n.pixels))
		return n.lend(c, input, n.signed)
	}
	return n.lend(c, input, n.pixels)
}

func (n *Network) bindOutputs(c *calls, signature, compiled uintptr) (buffers []uintptr) {
	layouts := make([]layout, c.get("GetNumSignatureOutputs", signature))
	const afterResizing = 1
	c.do("GetCompiledModelOutputTensorLayouts", compiled, 0, uintptr(len(layouts)), uintptr(unsafe.Pointer(unsafe.SliceData(layouts))), afterResizing)
	if c.err == nil && len(layouts) == 0 {
		c.err = errors.New("the network has no output")
	}
	for _, l := range layouts {
		memory := alignedBytes(4 * l.elements())
		n.outputs = append(n.outputs, unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(memory))), l.elements()))
		buffers = append(buffers, n.lend(c, tensorType{elementFloat32, l}, memory))
	}
	return buffers
}

// lend makes a tensor buffer that works in memory directly, so Run copies nothing.
func (n *Network) lend(c *calls, t tensorType, memory []byte) uintptr {
	address := n.lent.address(unsafe.Pointer(unsafe.SliceData(memory)))
	return n.own("TensorBuffer", c.get("CreateTensorBufferFromHostMemory", uintptr(unsafe.Pointer(&t)), address, uintptr(len(memory)+bufferSlack), 0))
}

// Size is the input's width and height in pixels.
func (n *Network) Size() (width, height int) { return n.width, n.height }

// Pixels is the input to fill: rows of blue, green and red bytes. Run leaves it as it is.
func (n *Network) Pixels() []byte { return n.pixels }

// Run computes the outputs from Pixels.
func (n *Network) Run() error {
	if n.runArgs == nil {
		return errors.New("the network is closed")
	}
	if n.signed != nil {
		toSigned(n.signed, n.pixels)
	}
	if status, _, _ := purego.SyscallN(n.run, n.runArgs...); int32(status) != 0 {
		return fmt.Errorf("LiteRT failed to run the network, with status %d", int32(status))
	}
	if !n.warm {
		// By now XNNPACK has its own copy of the weights, so the file need not stay resident.
		n.warm = true
		_ = unix.Madvise(n.model, unix.MADV_DONTNEED)
	}
	return nil
}

var signBits = bytes.Repeat([]byte{0x80}, 4096)

// toSigned takes 128 from every byte, which XNNPACK has no operator for.
func toSigned(signed, pixels []byte) {
	for done := 0; done < len(pixels); {
		done += subtle.XORBytes(signed[done:], pixels[done:], signBits)
	}
}

// Outputs is the number of outputs.
func (n *Network) Outputs() int { return len(n.outputs) }

// Output is the i-th result of the last Run. The next Run overwrites it.
func (n *Network) Output(i int) []float32 { return n.outputs[i] }

// Bytes is the size of the model.
func (n *Network) Bytes() int { return len(n.model) }

// Accelerated reports whether XNNPACK took every operator.
func (n *Network) Accelerated() bool { return n.accelerated }

// Delegated is how many of all its operators Options.Accelerator took.
func (n *Network) Delegated() (taken, all int) { return n.taken, n.all }

// Close frees the network. Closing it again does nothing.
func (n *Network) Close() {
	if n.model == nil {
		return
	}
	for _, h := range slices.Backward(n.owned) {
		new(calls).call(n.runtime.library, "LiteRtDestroy"+h.kind, h.pointer)
	}
	_ = unix.Munmap(n.model) // It fails only for what was never mapped.
	n.model, n.owned, n.runArgs = nil, nil, nil
	n.runtime.Trim()
}
