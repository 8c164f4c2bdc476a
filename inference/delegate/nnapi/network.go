package nnapi

import (
	"lintel/inference/convert/tflite"
)

// Network is a compiled network that takes a picture's bytes and gives floats,
// as a litert.Network does. It is not safe for concurrent use.
type Network struct {
	library, model, compilation uintptr
	// constants must outlive the model: the library copies only small ones.
	constants      [][]byte
	pixels, input  []byte
	signed         bool
	outputs        [][]float32
	operatorsTaken int
}

// Load compiles a model that package convert wrote for one size. The devices take all of it, or none.
func (d *Devices) Load(file []byte) (*Network, error) {
	m, c := tflite.Decode(file), &calls{library: d.library}
	size := elements(m.Tensors[0].Shape)
	n := &Network{library: d.library, pixels: make([]byte, size), input: make([]byte, size), signed: m.Tensors[0].Int8, operatorsTaken: len(m.Operators)}
	for _, output := range m.Outputs {
		n.outputs = append(n.outputs, make([]float32, elements(m.Tensors[output].Shape)))
	}
	n.model = c.get("Model_create")
	n.constants = lower(c, n.model, m)
	c.do("Model_finish", n.model)
	n.compilation = c.get("Compilation_createForDevices", n.model, uintptr(address(d.handles)), uintptr(len(d.handles)))
	c.do("Compilation_setPreference", n.compilation, preferFastSingleAnswer)
	if c.do("Compilation_finish", n.compilation); c.err != nil {
		n.Close()
		return nil, c.err
	}
	return n, nil
}

func elements(shape []int) int {
	n := 1
	for _, d := range shape {
		n *= d
	}
	return n
}

// Pixels is the input to fill.
func (n *Network) Pixels() []byte { return n.pixels }

// Run computes the outputs from Pixels.
func (n *Network) Run() error {
	if copy(n.input, n.pixels); n.signed {
		for i := range n.input {
			n.input[i] -= 128
		}
	}
	c := calls{library: n.library}
	execution := c.get("Execution_create", n.compilation)
	defer c.free("Execution", execution)
	c.do("Execution_setInput", execution, 0, 0, uintptr(address(n.input)), uintptr(len(n.input)))
	for i, output := range n.outputs {
		c.do("Execution_setOutput", execution, uintptr(i), 0, uintptr(address(output)), uintptr(4*len(output)))
	}
	c.do("Execution_compute", execution)
	return c.err
}

// Outputs is the number of outputs.
func (n *Network) Outputs() int { return len(n.outputs) }

// Output is the i-th result of the last Run.
func (n *Network) Output(i int) []float32 { return n.outputs[i] }

// Delegated is how many of all its operators the devices took.
func (n *Network) Delegated() (taken, all int) { return n.operatorsTaken, n.operatorsTaken }

// Close frees the network.
func (n *Network) Close() {
	c := calls{library: n.library}
	c.free("Compilation", n.compilation)
	c.free("Model", n.model)
	n.compilation, n.model, n.constants = 0, 0, nil
}
