// Package report draws an evaluation as one HTML page that needs nothing else.
package report

import (
	_ "embed"
	"html/template"
	"io"
)

//go:embed page.html
var layout string

// Page is the whole report. All of its strings are shown as text.
type Page struct {
	Title, Subtitle string
	Groups          []Group
	Charts          []Chart
	Galleries       []Gallery
}

// Figure is one measurement.
type Figure struct{ Name, Value, Note string }

// Group is figures that belong together.
type Group struct {
	Title   string
	Figures []Figure
}

// Gallery is the errors of one kind, the worst first.
type Gallery struct {
	Title string
	Cases []Case
}

// Case is one error.
type Case struct {
	Caption  string
	Pictures []Picture
}

// shownCases bounds a gallery, and so the size of the page.
const shownCases = 12

// Shown is the cases that the page has room for.
func (g Gallery) Shown() []Case { return g.Cases[:min(shownCases, len(g.Cases))] }

// Write reads the pictures that the page shows, and writes it.
func (p Page) Write(w io.Writer) error {
	return template.Must(template.New("page").Parse(layout)).Execute(w, p)
}
