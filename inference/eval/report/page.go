// Package report draws an evaluation as one HTML page that needs nothing else.
package report

// Figure is one measurement.
type Figure struct{ Name, Value, Note string }

// Group is figures that belong together.
type Group struct {
	Title   string
	Figures []Figure
}
