// Package roster reads and writes the list of people as a spreadsheet's CSV.
package roster

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lintel/agent/access"
	"lintel/agent/refusal"
)

const (
	// MaxSize is the most bytes that a file may have.
	MaxSize = 15 << 20
	maxRows = 200_000
	// maxTitleRows is how many rows may come before the header.
	maxTitleRows = 20
	// noSeparator stands in for that of a file with one column.
	noSeparator = '\x1f'
)

// File is a sheet, with what it cannot say of itself.
type File struct {
	Content []byte
	// Encoding names the code page of a file that is not Unicode.
	Encoding string
	// Dates is "dmy", "mdy" or "ymd". It is needed only if no date in the file shows the order.
	Dates string
	// Columns are each "HEADING=COLUMN", where COLUMN may be "ignore".
	Columns []string
}

// Read returns a row for each person. A bad row carries its problem; an error is one with the whole file.
func Read(f File) ([]access.Row, error) {
	rows, err := read(f)
	if refusal.KindOf(err) == refusal.Failed {
		err = refusal.Invalid.Mark(err)
	}
	return rows, err
}

func read(f File) ([]access.Row, error) {
	text, err := f.text()
	if err != nil {
		return nil, err
	}
	known, err := headings(f.Columns)
	if err != nil {
		return nil, err
	}
	s, err := findHeader(text, known)
	if err != nil {
		return nil, err
	}
	records, err := s.records()
	if err != nil {
		return nil, err
	}
	if s.dates, err = dateOrder(f.Dates, s.datesOf(records)); err != nil {
		return nil, err
	}
	rows := make([]access.Row, len(records))
	for i, r := range records {
		rows[i] = s.row(r)
		// Rows may lack their last, empty cells. But a footnote is no person, and a file may have been cut short.
		if len(r.cells) < s.width() && (len(r.cells) == 1 || i == len(records)-1 && !strings.HasSuffix(text, "\n")) {
			rows[i].Problem = fmt.Errorf("the row has %d of the %d cells; if it is a person, and whole, add the missing separators", len(r.cells), s.width())
		}
	}
	return rows, nil
}

func (f File) text() (string, error) {
	switch {
	case len(f.Content) > MaxSize:
		return "", refusal.TooLarge.Errorf("the file may be %d MB; import it in parts", MaxSize>>20)
	case bytes.HasPrefix(f.Content, []byte("PK\x03\x04")), bytes.HasPrefix(f.Content, []byte("\xd0\xcf\x11\xe0")):
		return "", errors.New("this is a workbook; save its sheet as \"CSV UTF-8\"")
	}
	encoding, err := htmlindex.Get(cmp.Or(f.Encoding, "utf-8"))
	if err != nil {
		return "", fmt.Errorf("%.40q is no encoding; give one such as windows-1252, windows-1251 or shift_jis", f.Encoding)
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), f.Content)
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
	if bad := strings.IndexAny(text, "\x00"+string(utf8.RuneError)); bad >= 0 {
		// Nothing in such a file says which code page it has, and a wrong guess would misspell names.
		return "", fmt.Errorf("line %d is not %s text; save the sheet as \"CSV UTF-8\", or give the file's encoding, "+
			"such as --encoding windows-1252 (Western Europe, the Americas), windows-1250, windows-1251 or shift_jis", 1+strings.Count(text[:bad], "\n"), cmp.Or(f.Encoding, "UTF-8"))
	}
	return text, err
}

// sheet is a file that has been read as far as its header.
type sheet struct {
	reader *csv.Reader
	above  [][]string
	header []string
	// columns are those of the header's cells. One with no heading is empty.
	columns []column
	dates   order
	// datesRead are by their cells, of which most repeat.
	datesRead map[string]*string
}

type record struct {
	line  int
	cells []string
}

// findHeader takes the separator that makes the most sense of the header.
func findHeader(text string, known map[string]column) (*sheet, error) {
	separators := []rune{noSeparator, ',', ';', '\t', '|'}
	if first, _, _ := strings.Cut(text, "\n"); isSeparatorLine(first) {
		stated, _ := utf8.DecodeRuneInString(strings.TrimLeft(first, `"`)[len("sep="):])
		separators = append(separators, stated)
	}
	var best *sheet
	for _, separator := range separators {
		if s := headerWith(separator, text, known); s != nil && (best == nil || s.understood() > best.understood()) {
			best = s
		}
	}
	if best == nil {
		return nil, errors.New("no row of headings has a column \"name\"; add one, or say which it is, as with --column \"Mitarbeiter=name\"")
	}
	return best, best.checkHeader()
}

// isSeparatorLine recognises Excel's "sep=;".
func isSeparatorLine(line string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimLeft(line, `"`)), "sep=")
}

func headerWith(separator rune, text string, known map[string]column) *sheet {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	var above [][]string
	for range maxTitleRows + 1 {
		cells, _ := reader.Read() // a row that cannot be read is no header
		s := &sheet{reader: reader, above: above, header: cells, datesRead: map[string]*string{}}
		if len(cells) > 0 && !isSeparatorLine(cells[0]) {
			above = append(above, cells)
		}
		for _, cell := range cells {
			s.columns = append(s.columns, known[simplify(cell)])
		}
		if s.has(name) || s.has(lastName) {
			return s
		}
	}
	return nil
}

// records reads the rest of the file, less empty rows and repeats of the header.
func (s *sheet) records() (records []record, _ error) {
	for {
		cells, err := s.reader.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: a quotation mark is out of place; a cell that holds one must be in quotation marks, with its own doubled", bad.StartLine)
		}
		switch {
		case errors.Is(err, io.EOF):
			return records, nil
		case len(records) == maxRows:
			return nil, refusal.TooLarge.Errorf("the file may have %d rows; import it in parts", maxRows)
		case filled(cells) == 0, slices.Equal(cells, s.header):
			continue
		}
		line, _ := s.reader.FieldPos(0)
		for i := range cells {
			cells[i] = unguard(strings.TrimSpace(cells[i]))
		}
		records = append(records, record{line, cells})
	}
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}
