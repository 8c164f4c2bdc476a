// Package scale times what users call, at small and large sizes. `make bench-scale` prints its tables.
package scale

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// table is Markdown, filled a cell at a time.
type table struct {
	heads []string
	rows  [][]string
}

// add puts the next cell into the row of that name.
func (t *table) add(row, format string, args ...any) {
	at := slices.IndexFunc(t.rows, func(cells []string) bool { return cells[0] == row })
	if at < 0 {
		at, t.rows = len(t.rows), append(t.rows, []string{row})
	}
	t.rows[at] = append(t.rows[at], fmt.Sprintf(format, args...))
}

func (t *table) print() {
	fmt.Printf("\n| %s |\n|%s\n", strings.Join(t.heads, " | "), strings.Repeat("---|", len(t.heads)))
	for _, cells := range t.rows {
		fmt.Printf("| %s |\n", strings.Join(cells, " | "))
	}
	fmt.Println()
}

// cost is the time that something took, and what Lintel's processes spent of the processor on it.
type cost struct{ wall, processor time.Duration }

func (c cost) String() string { return fmt.Sprintf("%s (%s)", millis(c.wall), millis(c.processor)) }

func millis(d time.Duration) string {
	ms := d.Seconds() * 1000
	switch {
	case ms < 1:
		return fmt.Sprintf("%.2f", ms)
	case ms < 10:
		return fmt.Sprintf("%.1f", ms)
	}
	return fmt.Sprintf("%.0f", ms)
}

// median takes up to nine turns, and fewer of what is slow.
func median(turn func(i int) cost) cost {
	var walls, processors []time.Duration
	for began := time.Now(); len(walls) < 9 && (len(walls)%2 == 0 || time.Since(began) < time.Second); {
		c := turn(len(walls))
		walls, processors = append(walls, c.wall), append(processors, c.processor)
	}
	return cost{middle(walls), middle(processors)}
}

func middle(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
