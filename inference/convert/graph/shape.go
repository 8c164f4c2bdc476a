package graph

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	maxSide     = 1 << 13
	maxElements = 1 << 28
)

// Shape is a tensor's rows, columns and channels.
type Shape struct{ H, W, C int }

// Elements is the number of values.
func (s Shape) Elements() int { return s.H * s.W * s.C }

// Vector reports whether there is just one row and one column.
func (s Shape) Vector() bool { return s.H == 1 && s.W == 1 }

func (s Shape) String() string { return fmt.Sprintf("%dx%dx%d", s.H, s.W, s.C) }

func (s Shape) valid() bool {
	return min(s.H, s.W, s.C) > 0 && max(s.H, s.W) <= maxSide && s.C <= maxElements && s.Elements() <= maxElements
}

// Axis is how a window slides in one direction. Before and After are padding.
type Axis struct{ Size, Stride, Before, After int }

// Steps is how many places the window takes on a side of the given length.
func (a Axis) Steps(length int) int {
	room := length + a.Before + a.After - a.Size
	if room < 0 || min(a.Size, a.Stride) < 1 || min(a.Before, a.After) < 0 || max(a.Size, a.Stride, a.Before, a.After) > maxSide {
		return 0
	}
	return room/a.Stride + 1
}

// Window is the reach of a convolution or a pool.
type Window struct{ Y, X Axis }

// Square is a window that is alike in both directions and padded evenly.
func Square(size, stride, pad int) Window {
	a := Axis{size, stride, pad, pad}
	return Window{a, a}
}

// Whole is the window that covers a tensor exactly once.
func Whole(s Shape) Window { return Window{Axis{Size: s.H, Stride: 1}, Axis{Size: s.W, Stride: 1}} }

// Taps is how many places the window covers.
func (w Window) Taps() int { return w.Y.Size * w.X.Size }

// Pointwise reports whether the window visits every place alone.
func (w Window) Pointwise() bool { return w == Square(1, 1, 0) }

func (g *Graph) infer(n Node) (Shape, error) {
	arity := 1
	switch n.Op {
	case Add, Mul:
		arity = 2
	case Concat:
		arity = max(1, len(n.In))
	}
	if len(n.In) != arity || slices.Min(n.In) < 0 || slices.Max(n.In) >= len(g.Nodes) {
		return Shape{}, fmt.Errorf("%v needs %d earlier nodes as inputs", n.Op, arity)
	}
	if !finite(n.Weights) || !finite(n.Bias) {
		return Shape{}, fmt.Errorf("%v has a weight that is not a finite number", n.Op)
	}
	in := g.Shape(n.In[0])
	out, err := g.outputShape(n, in)
	if err == nil && !out.valid() {
		err = fmt.Errorf("an output of %v is out of range", out)
	}
	if err != nil {
		return Shape{}, fmt.Errorf("%v of %v: %w", n.Op, in, err)
	}
	return out, nil
}

func (g *Graph) outputShape(n Node, in Shape) (Shape, error) {
	out := in
	switch n.Op {
	case Input:
		return out, errors.New("a graph has one input")
	case Conv:
		out = Shape{n.Window.Y.Steps(in.H), n.Window.X.Steps(in.W), len(n.Bias)}
		if n.Groups < 1 || in.C%n.Groups != 0 || out.C%n.Groups != 0 || len(n.Weights) != out.C*n.Window.Taps()*(in.C/n.Groups) {
			return out, fmt.Errorf("%d weights do not make %d filters in %d groups", len(n.Weights), out.C, n.Groups)
		}
	case MaxPool:
		out.H, out.W = n.Window.Y.Steps(in.H), n.Window.X.Steps(in.W)
	case PReLU:
		if len(n.Weights) != in.C {
			return out, fmt.Errorf("it has %d slopes", len(n.Weights))
		}
	case Add, Mul:
		if other := g.Shape(n.In[1]); other != in && (n.Op == Add || other != Shape{1, 1, in.C}) {
			return out, fmt.Errorf("the other input is %v", other)
		}
	case Concat:
		for _, i := range n.In[1:] {
			other := g.Shape(i)
			if other.H != in.H || other.W != in.W {
				return out, fmt.Errorf("another input is %v", other)
			}
			out.C += other.C
		}
	case Mean:
		out = Shape{1, 1, in.C}
	case Flatten:
		out = Shape{1, 1, in.Elements()}
	case Double:
		out = Shape{2 * in.H, 2 * in.W, in.C}
	}
	return out, nil
}

func finite(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) })
}
