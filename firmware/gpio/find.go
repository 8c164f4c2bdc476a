package gpio

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/warthog618/go-gpiocdev"
	"github.com/warthog618/go-gpiocdev/uapi"
	"golang.org/x/sys/unix"
)

type chip struct {
	file        *os.File
	name, label string
	// lines holds the name at each offset.
	lines []string
}

func openChip(device string) (_ *chip, err error) {
	file, err := os.Open("/dev/" + device)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%w; add Lintel's user to the group that owns it, usually gpio, and start Lintel again", err)
	} else if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			file.Close()
		}
	}()
	info, err := uapi.GetChipInfo(file.Fd())
	if err != nil {
		return nil, fmt.Errorf("%s is no GPIO chip: %w", file.Name(), err)
	}
	c := &chip{file: file, name: uapi.BytesToString(info.Name[:]), label: uapi.BytesToString(info.Label[:])}
	for offset := range int(info.Lines) {
		line, err := uapi.GetLineInfo(file.Fd(), offset)
		if errors.Is(err, unix.EINVAL) {
			return nil, errors.New("this kernel's GPIO interface is too old; Linux 5.10 or later is needed")
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		c.lines = append(c.lines, uapi.BytesToString(line.Name[:]))
	}
	return c, nil
}

// board is the chips that could be opened, and why another could not.
type board struct {
	chips  []*chip
	unseen error
}

func openBoard() board {
	var b board
	for _, device := range gpiocdev.Chips() {
		c, err := openChip(device)
		switch {
		case err != nil:
			b.unseen = err
		// Raspberry Pi OS keeps a chip's former number as a link to it.
		case slices.ContainsFunc(b.chips, func(known *chip) bool { return known.name == c.name }):
			c.file.Close()
		default:
			b.chips = append(b.chips, c)
		}
	}
	return b
}

func (b board) close() {
	for _, c := range b.chips {
		c.file.Close()
	}
}

type place struct {
	chip   *chip
	offset int
}

func (p place) String() string { return fmt.Sprintf("line %d of %s", p.offset, p.chip.label) }

func (b board) find(pin Pin) (place, error) {
	if _, err := pin.Validate(); err != nil {
		return place{}, err
	}
	wanted, notNumber := strconv.Atoi(pin.Line)
	var found []place
	var labels, names []string
	for _, c := range b.chips {
		labels = append(labels, c.label)
		if pin.Chip != "" && pin.Chip != c.label {
			continue
		}
		names = append(names, c.lines...)
		for offset, name := range c.lines {
			if notNumber == nil && offset == wanted || notNumber != nil && strings.EqualFold(name, pin.Line) {
				found = append(found, place{c, offset})
			}
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return place{}, fmt.Errorf("both %v and %v fit; give a chip's label with a name or an offset that only one line has", found[0], found[1])
	case b.unseen != nil:
		return place{}, b.unseen
	case len(labels) == 0:
		return place{}, errors.New("this machine shows no GPIO chip; in a container, pass /dev/gpiochip* in, or else use a network relay")
	case len(names) == 0:
		return place{}, fmt.Errorf("no chip has that label; this board has %s", strings.Join(labels, ", "))
	case notNumber == nil:
		return place{}, fmt.Errorf("that chip's offsets end at %d", len(names)-1)
	}
	if near := nearest(pin.Line, names); len(near) > 0 {
		return place{}, fmt.Errorf("no line has that name; the nearest are %s, and `gpioinfo` lists all", strings.Join(near, ", "))
	}
	return place{}, fmt.Errorf("the lines here have no names; give an offset, and one of the chips %s", strings.Join(labels, ", "))
}

func nearest(word string, names []string) []string {
	names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
	bare := strings.NewReplacer("_", "", "-", "", " ", "", ".", "").Replace
	distance := func(name string) int {
		return levenshtein.ComputeDistance(bare(strings.ToUpper(word)), bare(strings.ToUpper(name)))
	}
	slices.SortStableFunc(names, func(a, b string) int { return distance(a) - distance(b) })
	return names[:min(3, len(names))]
}
