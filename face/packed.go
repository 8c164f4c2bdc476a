package face

import (
	"math"
	"slices"
)

// Packed is an embedding in twelve bits a value, which moves a cosine by about
// 0.00002. Like an Embedding, it prints as a placeholder.
type Packed struct {
	// Codes has a signed byte for each value, and then a signed half byte for
	// each, in sixteenths, by which the first is off.
	Codes []byte
	// Step is what one unit of the first byte is worth.
	Step float32
}

// Pack rounds the embedding. An odd number of values is made even with a zero.
func (e Embedding) Pack() Packed {
	if len(e)%2 == 1 {
		e = append(slices.Clip(e), 0)
	}
	var largest uint32 // without their signs, floats sort as their bits do
	for _, x := range e {
		largest = max(largest, math.Float32bits(x)&math.MaxInt32)
	}
	p := Packed{make([]byte, len(e)*3/2), math.Float32frombits(largest) / math.MaxInt8}
	if p.Step == 0 {
		return p
	}
	coarse, fine, scale := p.Coarse(), p.Codes[len(e):], 16/p.Step
	for i, x := range e {
		const bias = 4096 // so that dropping the fraction rounds down
		sixteenths := int32(x*scale+bias+0.5) - bias
		coarse[i] = byte((sixteenths + 8) >> 4)
		fine[i/2] |= byte(sixteenths&15) << (i % 2 * 4)
	}
	return p
}

// Coarse is the values as signed bytes, each within half a Step.
func (p Packed) Coarse() []byte { return p.Codes[:len(p.Codes)/3*2] }

// Cosine is how alike it is to an embedding of the same model.
func (p Packed) Cosine(e Embedding) float32 {
	coarse := p.Coarse()
	if len(e)%2 == 1 {
		e = append(slices.Clip(e), 0)
	}
	var even, odd float32
	for i, fine := range p.Codes[len(coarse):] {
		even += e[2*i] * float32(int32(int8(coarse[2*i]))<<4+int32(int8(fine<<4)>>4))
		odd += e[2*i+1] * float32(int32(int8(coarse[2*i+1]))<<4+int32(int8(fine)>>4))
	}
	return max(-1, min(1, (even+odd)*p.Step/16))
}

func (Packed) String() string { return Embedding(nil).String() }

// MarshalText keeps it out of logs and JSON.
func (Packed) MarshalText() ([]byte, error) { return Embedding(nil).MarshalText() }
