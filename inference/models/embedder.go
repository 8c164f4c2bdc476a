package models

import "lintel/face"

// AlignedSide is the side of the aligned crops that embedders are given.
const AlignedSide = 112

// Embedder says how to read the output of a network that embeds faces.
type Embedder struct {
	ID ID `json:"-"`
	// Weights is the fingerprint that its templates carry.
	Weights string `json:"-"`
	// Side is that of its square input.
	Side    int        `json:"side"`
	Scale   face.Scale `json:"scale"`
	Lengths Lengths    `json:"lengths"`
}

// Lengths are those of an embedder's output for a good portrait, and for what
// it can barely make out. Both are zero if the length says nothing.
type Lengths struct {
	Usual float32 `json:"usual"`
	Faint float32 `json:"faint"`
}

// Clarity is 1 at the usual length and a half at the faint one.
func (l Lengths) Clarity(length float32) float32 {
	if l == (Lengths{}) {
		return 1
	}
	return max(0, 0.5+0.5*(length-l.Faint)/(l.Usual-l.Faint))
}

// Embedder is the one that the library was opened with.
func (l *Library) Embedder() Embedder { return l.embedder }

// builtInEmbedder is the zero Embedder for any other network. docs/models.md
// tells how MFN's figures were fitted.
func builtInEmbedder(id ID) Embedder {
	e := Embedder{ID: id, Weights: Weights(id), Side: AlignedSide}
	switch id {
	case MBF:
		e.Lengths = Lengths{Usual: 8, Faint: 4}
	case MFN:
		e.Scale, e.Lengths = face.Scale{Shift: 0, Stretch: 0.621}, Lengths{Usual: 23.8, Faint: 11.7}
	default:
		return Embedder{}
	}
	return e
}
