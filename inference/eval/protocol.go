package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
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
		f := strings.Fields(l.text)
		switch {
		case len(f) <= 2 && l.number == lines[0].number && isNumber(f[0]):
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
		if strings.HasPrefix(entry.Name(), stem) && isPicture(entry.Name()) {
			return filepath.Join(folder, entry.Name()), nil
		}
	}
	return "", fmt.Errorf("there is no %s*", filepath.Join(folder, stem))
}

// readMasks reads dir/*_labels.txt, whose lines are `name, number, kind`, and
// says for each picture whether it shows a mask. It is empty without that file.
func readMasks(dir string) (map[string]bool, error) {
	files, err := filesEnding(dir, "_labels.txt")
	if err != nil {
		return nil, err
	}
	masks := map[string]bool{}
	for _, file := range files {
		lines, err := readLines(file)
		if err != nil {
			return nil, err
		}
		if len(lines) == 0 {
			return nil, fmt.Errorf("%s holds no labels; fill it or remove it", file)
		}
		for _, l := range lines {
			cells, err := l.cells()
			if err != nil || len(cells) != 3 {
				return nil, l.fail("expected `name, 1, no-mask` or `name, 1, kind of mask`")
			}
			picture, err := numberedPicture(dir, cells[0], cells[1])
			if err != nil {
				return nil, l.fail("%v", err)
			}
			masks[picture] = !bare.MatchString(cells[2])
		}
	}
	return masks, nil
}

var bare = regexp.MustCompile(`(?i)^(no[-_ ]?mask|no|none|unmasked|false|0)$`)
