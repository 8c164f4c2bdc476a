//go:build bench

// Package bench runs Lintel and its peers in turns, on one core and the same
// inputs. Each test is a row of docs/performance.md, and fails if Lintel misses
// what it must reach, or if either side did not do the work.
package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var table []string

func TestMain(m *testing.M) {
	m.Run()
	fmt.Println("\n| Work | Lintel: median (range) | Peer | Ratio | Must | Aim |\n|---|---|---|---|---|---|")
	fmt.Println(strings.Join(table, "\n"))
}

// samples are the measurements of one side, in order of size.
type samples []float64

func sorted(values ...float64) samples { return slices.Sorted(slices.Values(values)) }

func (s samples) median() float64 { return (s[(len(s)-1)/2] + s[len(s)/2]) / 2 }

func (s samples) in(unit string) string {
	if len(s) == 1 {
		return figure(s[0]) + " " + unit
	}
	return fmt.Sprintf("%s %s (%s-%s)", figure(s.median()), unit, figure(s[0]), figure(s[len(s)-1]))
}

func figure(v float64) string {
	if v >= 100 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.3g", v)
}

// inTurns measures each side once a round, so that whatever disturbs one disturbs all.
func inTurns(rounds int, sides ...func() float64) []samples {
	all := make([]samples, len(sides))
	for range rounds {
		for i, measure := range sides {
			all[i] = sorted(append(all[i], measure())...)
		}
	}
	return all
}

// row is some work, and what it cost Lintel.
type row struct {
	*testing.T
	work, unit string
	lintel     samples
}

// beats holds the peer's cost to be at least must times Lintel's. A goal of zero is none.
func (r row) beats(name string, peer samples, must, aim float64) {
	ratio := peer.median() / r.lintel.median()
	r.print(name+" "+peer.in(r.unit), figure(ratio)+"x", goal(must, "x", ratio >= must), goal(aim, "x", ratio >= aim))
	assert.GreaterOrEqual(r, ratio, must, "%s, against %s", r.work, name)
}

// within holds Lintel's cost under a limit.
func (r row) within(must, aim float64) {
	cost := r.lintel.median()
	r.print("", "", goal(must, " "+r.unit, cost <= must), goal(aim, " "+r.unit, cost <= aim))
	assert.LessOrEqual(r, cost, must, r.work)
}

// tell gives a figure that has no goal.
func (r row) tell() { r.print("", "", "", "") }

func (r row) print(cells ...string) {
	line := "| " + strings.Join(append([]string{r.work, r.lintel.in(r.unit)}, cells...), " | ") + " |"
	r.Log(line)
	table = append(table, line)
}

func goal(value float64, unit string, met bool) string {
	switch {
	case value == 0:
		return ""
	case met:
		return figure(value) + unit + ": met"
	}
	return figure(value) + unit + ": **missed**"
}
