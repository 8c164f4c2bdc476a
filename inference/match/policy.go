package match

import "lintel/face"

// Level is how much risk of a false accept the user takes.
type Level string

// The security levels.
const (
	Relaxed  Level = "relaxed"
	Standard Level = "standard"
	Strict   Level = "strict"
)

// Threshold is the score that a probe must reach against a template, when that
// many people are enrolled.
func (l Level) Threshold(_, _ face.Traits, _ int) float32 { return 0.55 }
