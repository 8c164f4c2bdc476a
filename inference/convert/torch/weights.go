// Package torch reads PyTorch's .pth files. They hold weights alone, so the
// package also knows how FaceBoxes and MiniFASNet are wired.
package torch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/nlpodyssey/gopickle/pytorch"
	"github.com/nlpodyssey/gopickle/types"

	"lintel/inference/convert/graph"
)

// Tensor is one named parameter.
type Tensor struct {
	Dims []int
	Data []float32
}

// Weights are a network's float parameters by name.
type Weights map[string]Tensor

// Load reads a saved state dictionary. No code in the file is run. The format
// has no checksum, so damage to the numbers themselves goes unseen: check a hash first.
func Load(path string) (weights Weights, err error) {
	// The unpickler trusts the file's lengths and types.
	defer func() {
		if recover() != nil {
			err = errors.New("it is cut short or damaged")
		}
		if err != nil {
			weights, err = nil, fmt.Errorf("not a usable .pth file: %w", err)
		}
	}()
	// The unpickler would spin for ever on a file that is empty or all zeros.
	const pickleProtocol2 = "\x80\x02"
	if file, err := os.ReadFile(path); err != nil || !bytes.HasPrefix(file, []byte(pickleProtocol2)) {
		return nil, cmp.Or(err, errors.New("it is not in PyTorch's legacy format"))
	}
	content, err := pytorch.Load(path)
	if err != nil {
		return nil, err
	}
	dictionary, ok := content.(*types.OrderedDict)
	if !ok {
		return nil, errors.New("it holds no state dictionary")
	}
	weights = Weights{}
	for key, entry := range dictionary.Map {
		t := entry.Value.(*pytorch.Tensor)
		storage, ok := t.Source.(*pytorch.FloatStorage)
		if !ok {
			continue // a counter from training
		}
		elements := 1
		for axis, size := range slices.Backward(t.Size) {
			if size != 1 && t.Stride[axis] != elements {
				return nil, fmt.Errorf("tensor %q is not contiguous", key)
			}
			elements *= size
		}
		weights[strings.TrimPrefix(key.(string), "module.")] = Tensor{t.Size, storage.Data[t.StorageOffset:][:elements]}
	}
	return weights, nil
}

// builder makes layers from named weights. Faults go to the graph's Err.
type builder struct {
	*graph.Graph
	weights Weights // those not yet used
}

func newBuilder(weights Weights, width, height int) builder {
	return builder{graph.New(graph.Shape{H: height, W: width, C: 3}), maps.Clone(weights)}
}

func (b builder) has(layer string) bool {
	_, ok := b.weights[layer+".weight"]
	return ok
}

func (b builder) tensor(name string, rank int) Tensor {
	t := b.weights[name]
	delete(b.weights, name)
	if len(t.Dims) != rank || len(t.Data) == 0 {
		b.Fail(fmt.Errorf("the file has no tensor %q of rank %d", name, rank))
		return Tensor{Dims: slices.Repeat([]int{1}, rank)}
	}
	return t
}

func (b builder) vector(name string) []float32 { return b.tensor(name, 1).Data }

func (b builder) bias(layer string, outputs int) []float32 {
	if _, ok := b.weights[layer+".bias"]; ok {
		return b.vector(layer + ".bias")
	}
	return make([]float32, outputs)
}

// conv pads by half its kernel, unless it covers its whole input.
func (b builder) conv(in int, layer string, stride int) int {
	w := b.tensor(layer+".weight", 4)
	window := graph.Square(w.Dims[2], stride, w.Dims[2]/2)
	if stride == whole {
		window = graph.Whole(b.Shape(in))
	}
	return b.Convolve(in, window, b.Shape(in).C/w.Dims[1], w.Data, b.bias(layer, w.Dims[0]))
}

// whole is the stride of a convolution that does not slide.
const whole = 0

func (b builder) linear(in int, layer string) int {
	w := b.tensor(layer+".weight", 2)
	return b.Dense(in, w.Data, b.bias(layer, w.Dims[0]))
}

func (b builder) norm(in int, layer string) int {
	const epsilon = 1e-5 // PyTorch's default
	return b.BatchNorm(in, b.vector(layer+".weight"), b.vector(layer+".bias"),
		b.vector(layer+".running_mean"), b.vector(layer+".running_var"), epsilon)
}

func (b builder) convNorm(in int, block string, stride int) int {
	return b.norm(b.conv(in, block+".conv", stride), block+".bn")
}

// finish refuses weights that are left over: a network that lacks a layer still runs, and is wrong.
func (b builder) finish(outputs ...int) (*graph.Graph, error) {
	if len(b.weights) > 0 {
		b.Fail(fmt.Errorf("the network has no place for the tensor %q", slices.Min(slices.Collect(maps.Keys(b.weights)))))
	}
	if b.Err != nil {
		return nil, b.Err
	}
	b.Outputs = outputs
	return b.Graph, nil
}
