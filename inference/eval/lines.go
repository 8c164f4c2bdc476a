package eval

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// line is one line of a protocol file that is neither blank, nor an empty row, nor a comment.
type line struct {
	file   string
	number int
	text   string
}

func (l line) fail(format string, args ...any) error {
	return fmt.Errorf("%s: line %d: %s", l.file, l.number, fmt.Sprintf(format, args...))
}

func readLines(file string) ([]line, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var lines []line
	scanner := bufio.NewScanner(transform.NewReader(f, unicode.BOMOverride(transform.Nop)))
	for number := 1; scanner.Scan(); number++ {
		if text := strings.TrimSpace(scanner.Text()); strings.Trim(text, ", ") != "" && text[0] != '#' {
			lines = append(lines, line{file, number, text})
		}
	}
	if err := scanner.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return lines, nil
}

// cells splits a line at its commas, and leaves out empty cells.
func (l line) cells() ([]string, error) {
	reader := csv.NewReader(strings.NewReader(l.text))
	reader.TrimLeadingSpace = true
	cells, err := reader.Read()
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return slices.DeleteFunc(cells, func(cell string) bool { return cell == "" }), err
}

// numbers is nil unless the line holds nothing else.
func (l line) numbers() (numbers []float32) {
	for field := range strings.FieldsSeq(l.text) {
		n, err := strconv.ParseFloat(field, 32)
		if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return nil
		}
		numbers = append(numbers, float32(n))
	}
	return numbers
}

func isNumber(text string) bool { return line{text: text}.numbers() != nil }

// filesEnding lists the files of dir whose names end so, in either case, but for hidden ones.
func filesEnding(dir, suffix string) (files []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := strings.ToLower(entry.Name()); strings.HasSuffix(name, suffix) && name[0] != '.' {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files, err
}

// isPicture tells a data set's pictures from the notes and labels among them.
func isPicture(file string) bool {
	return slices.Contains([]string{".jpg", ".jpeg", ".png", ".heic", ".heif", ".webp", ".tif", ".tiff", ".bmp", ".gif"}, strings.ToLower(filepath.Ext(file)))
}
