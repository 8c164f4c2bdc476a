package eval

import (
	"math"
	"slices"

	"lintel/inference/eval/report"
)

// shareAxis ends at 100%, and starts just below the lowest share of interest.
func shareAxis(name string, lowest float64) report.Axis {
	return report.Axis{Name: name, Min: max(0, min(0.95, math.Floor(lowest*20-0.2)/20)), Max: 1, Percent: true}
}

// rocChart reaches down to one false accept.
func rocChart(title, note, wrong, right string, t Tally) report.Chart {
	_, impostors := t.Totals()
	least := 1 / float64(max(10, impostors))
	var line report.Line
	curve := t.roc()
	if t[len(t)-1].Score == Refused(true).Score {
		curve = curve[:len(t)] // no threshold reaches the last step
	}
	for _, p := range curve {
		if p.far >= least {
			line.Points = append(line.Points, [2]float64{p.far, p.tar})
		}
	}
	line.Points = slices.Insert(line.Points, 0, [2]float64{least, t.TARAt(least)})
	return report.Chart{
		Title: title, Note: note, Lines: []report.Line{line},
		X: report.Axis{Name: wrong, Min: least, Max: 1, Log: true}, Y: shareAxis(right, t.TARAt(least)),
	}
}

// histogramChart shows each kind's scores as shares of that kind, so that the rarer shows too.
func histogramChart(note string, x report.Axis, rule float64, genuine, impostor string, t Tally) report.Chart {
	const bins = 50
	width := (x.Max - x.Min) / bins
	var counts [2][bins]int
	for _, s := range t {
		if score := float64(s.Score); !math.IsInf(score, 0) {
			bin := max(0, min(bins-1, int((score-x.Min)/width)))
			counts[0][bin] += s.Genuine
			counts[1][bin] += s.Impostor
		}
	}
	chart := report.Chart{Title: "Scores", Note: note, X: x, Y: report.Axis{Name: "share of its kind", Max: 0.01, Percent: true}, Rule: &rule}
	var totals [2]int
	totals[0], totals[1] = t.Totals()
	for kind, name := range []string{genuine, impostor} {
		points := [][2]float64{{x.Min, 0}}
		for bin, count := range counts[kind] {
			left, height := x.Min+float64(bin)*width, share(count, totals[kind])
			points = append(points, [2]float64{left, height}, [2]float64{left + width, height})
			chart.Y.Max = max(chart.Y.Max, 1.05*height)
		}
		chart.Lines = append(chart.Lines, report.Line{Name: name, Points: append(points, [2]float64{x.Max, 0}), Filled: true})
	}
	return chart
}
