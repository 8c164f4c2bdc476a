package eval

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// line is one line of a protocol file that is not blank.
type line struct {
	file   string
	number int
	fields []string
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
		if fields := strings.Fields(scanner.Text()); len(fields) > 0 {
			lines = append(lines, line{file, number, fields})
		}
	}
	if err := scanner.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return lines, nil
}
