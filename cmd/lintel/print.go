package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// printer puts results on standard output, and progress on standard error.
type printer struct {
	json bool
	bar  *progressbar.ProgressBar
	// failed is the first error in writing a result.
	failed error
}

// result prints value with --json, and the formatted line without.
func (p *printer) result(value any, format string, args ...any) {
	p.clearProgress()
	var err error
	if p.json {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(value)
	} else {
		_, err = fmt.Printf(format+"\n", args...)
	}
	p.failed = cmp.Or(p.failed, err)
}

// refusal is the result for a file that could not be used.
type refusal struct {
	File  string `json:"file"`
	Error string `json:"error"`
}

func (p *printer) refuse(file string, err error) {
	p.result(refusal{file, err.Error()}, "%s: refused: %v", plain(file), err)
}

// note tells a person something that is not a result.
func (p *printer) note(format string, args ...any) {
	p.clearProgress()
	fmt.Fprintf(os.Stderr, format+"\n", args...)
}

// progress shows a bar for that many steps, and returns what to call after each.
func (p *printer) progress(label string, steps int) (step func()) {
	p.endProgress()
	p.bar = newBar(label, int64(cmp.Or(steps, -1)), progressbar.OptionShowCount())
	return func() { _ = p.bar.Add(1) }
}

func (p *printer) clearProgress() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

func (p *printer) endProgress() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}

func downloadBar(name string, size int64) io.WriteCloser {
	if !onTerminal(os.Stderr) {
		fmt.Fprintln(os.Stderr, "fetching", name)
	}
	return newBar(name, size, progressbar.OptionShowBytes(true))
}

func newBar(label string, total int64, option progressbar.Option) *progressbar.ProgressBar {
	return progressbar.NewOptions64(total, option,
		progressbar.OptionSetDescription(label), progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(onTerminal(os.Stderr)),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetWidth(24))
}

func onTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// plain keeps a name from steering the terminal or faking a line.
func plain(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }) {
		return strconv.Quote(text)
	}
	return text
}

// count is such as "1 template" or "2 templates".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// done prints the result of a call, unless that failed.
func (a *app) done(failure error, value any, format string, args ...any) error {
	if failure == nil {
		a.out.result(value, format, args...)
	}
	return failure
}

// list joins some names for a person to read.
func list(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return plain(strings.Join(names, ", "))
}

// orEmpty keeps a list that lost its emptiness on the way from the daemon from being printed as null.
func orEmpty[T any](items []T) []T { return append([]T{}, items...) }

// table is lines of a label and a value.
type table []string

func (t *table) add(label, format string, args ...any) {
	*t = append(*t, fmt.Sprintf("%-10s %s", label, fmt.Sprintf(format, args...)))
}

func (t table) String() string { return strings.Join(t, "\n") }

func (a *app) atSite(t time.Time) string {
	return t.In(a.config.TimeZone.Location()).Format(time.DateTime)
}
