// Package eval measures recognition: the protocols of public data sets, and
// their metrics.
package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Pair is two pictures, and whether they are of the same person.
type Pair struct {
	A, B string
	Same bool
}

// ReadPairs reads dir/pairs.txt in LFW's style. A line is `name i j` for one
// person or `name i other j` for two, and the first may be a header of numbers.
func ReadPairs(dir string) ([]Pair, error) {
	file := filepath.Join(dir, "pairs.txt")
	lines, err := readLines(file)
	if err != nil {
		return nil, err
	}
	var pairs []Pair
	for _, l := range lines {
		f := l.fields
		switch {
		case len(f) <= 2 && l.number == lines[0].number:
			continue
		case len(f) == 3:
			f = []string{f[0], f[1], f[0], f[2]}
		case len(f) != 4:
			return nil, l.fail("expected `name 1 2` or `name 1 other 2`")
		}
		pair := Pair{Same: f[0] == f[2]}
		if pair.A, err = numberedPicture(dir, f[0], f[1]); err == nil {
			pair.B, err = numberedPicture(dir, f[2], f[3])
		}
		if err != nil {
			return nil, l.fail("%v", err)
		}
		pairs = append(pairs, pair)
	}
	if len(pairs) < folds {
		return nil, fmt.Errorf("%s has %d pairs, and %d folds need at least as many", file, len(pairs), folds)
	}
	return pairs, nil
}

// numberedPicture finds dir/name/name_0001.*.
func numberedPicture(dir, name, number string) (string, error) {
	n, err := strconv.Atoi(number)
	if err != nil {
		return "", fmt.Errorf("%q is not a picture's number", number)
	}
	folder, stem := filepath.Join(dir, name), fmt.Sprintf("%s_%04d.", name, n)
	entries, err := os.ReadDir(folder)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), stem) {
			return filepath.Join(folder, entry.Name()), nil
		}
	}
	return "", fmt.Errorf("there is no %s*", filepath.Join(folder, stem))
}
