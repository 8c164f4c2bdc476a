package face

import "math"

// Embedding is a face as a vector of length one. It is biometric data, so it
// prints as a placeholder.
type Embedding []float32

// Unit returns a copy of v scaled to length one. A zero vector stays zero.
func Unit(v []float32) Embedding {
	unit := make(Embedding, len(v))
	length := float32(math.Sqrt(float64(Embedding(v).Cosine(v))))
	if length == 0 {
		return unit
	}
	for i, x := range v {
		unit[i] = x / length
	}
	return unit
}

// Cosine is how alike two embeddings of one model are, from -1 to 1.
func (e Embedding) Cosine(o Embedding) float32 {
	// Four sums do not wait for one another.
	var a, b, c, d float32
	for ; len(e) >= 4 && len(o) >= 4; e, o = e[4:], o[4:] {
		a, b, c, d = a+e[0]*o[0], b+e[1]*o[1], c+e[2]*o[2], d+e[3]*o[3]
	}
	for i, x := range e {
		a += x * o[i]
	}
	return a + b + c + d
}

func (Embedding) String() string { return "[embedding]" }

// MarshalText keeps embeddings out of logs and JSON.
func (e Embedding) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// Rounded keeps the three decimals of a score that mean something.
func Rounded(score float32) float32 { return float32(math.Round(float64(score)*1000) / 1000) }

// Ramp runs from 0, where v is at zero, to 1, where it is at one.
func Ramp(v, zero, one float32) float32 { return max(0, min(1, (v-zero)/(one-zero))) }
