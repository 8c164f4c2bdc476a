package report

import (
	"fmt"
	"math"
	"strings"
)

// The plot's size, in the units of the drawing in page.html.
const plotWidth, plotHeight = 400, 220

// Chart is some lines over two axes.
type Chart struct {
	Title, Note string
	X, Y        Axis
	Lines       []Line
	// Rule, if not nil, is a place on X to mark, such as a threshold.
	Rule *float64
}

// Axis runs from Min to Max.
type Axis struct {
	Name         string
	Min, Max     float64
	Log, Percent bool
}

// Line joins points. A filled one is shaded down to the axis.
type Line struct {
	Name   string
	Points [][2]float64
	Filled bool
}

// Tick is a label at a distance along the drawing.
type Tick struct {
	At    float64
	Label string
}

// place is how far along the axis a value lies, held between 0 and 1.
func (a Axis) place(v float64) float64 {
	if v = max(a.Min, min(a.Max, v)); a.Log {
		return math.Log(v/a.Min) / math.Log(a.Max/a.Min)
	}
	return (v - a.Min) / (a.Max - a.Min)
}

// ticks are the powers of ten on a logarithmic axis, and a few round numbers on another.
func (a Axis) ticks(at func(float64) float64) (ticks []Tick) {
	const slack = 1e-6
	low, high, step := math.Log10(a.Min), math.Log10(a.Max), 1.0
	if !a.Log {
		low, high, step = a.Min, a.Max, roundAbove((a.Max-a.Min)/7)
	}
	for i := int(math.Ceil(low/step - slack)); float64(i) <= high/step+slack; i++ {
		v := float64(i) * step
		label := fmt.Sprintf("%.4g", v)
		switch {
		case a.Log && i == 0:
			v, label = 1, "1"
		case a.Log:
			v, label = math.Pow10(i), fmt.Sprintf("1e%d", i)
		case a.Percent:
			label = fmt.Sprintf("%.4g%%", 100*v)
		}
		ticks = append(ticks, Tick{at(v), label})
	}
	return ticks
}

// roundAbove is the least of 1, 2 or 5 times a power of ten that reaches v.
func roundAbove(v float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(v))))
	for _, digit := range []float64{1, 2, 5} {
		if digit*power >= v {
			return digit * power
		}
	}
	return 10 * power
}

// Across is where a value of X is drawn.
func (c Chart) Across(x float64) float64 { return math.Round(c.X.place(x)*plotWidth*2) / 2 }

func (c Chart) down(y float64) float64 { return math.Round((1-c.Y.place(y))*plotHeight*2) / 2 }

// XTicks label the lower edge.
func (c Chart) XTicks() []Tick { return c.X.ticks(c.Across) }

// YTicks label the left edge.
func (c Chart) YTicks() []Tick { return c.Y.ticks(c.down) }

// Path is a line's points as SVG takes them, without those that fall on the one before.
func (c Chart) Path(l Line) string {
	var points []string
	for _, p := range l.Points {
		if point := fmt.Sprint(c.Across(p[0]), ",", c.down(p[1])); len(points) == 0 || point != points[len(points)-1] {
			points = append(points, point)
		}
	}
	return strings.Join(points, " ")
}
