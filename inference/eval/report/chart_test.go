package report

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAChartPlacesTicksAndPoints(t *testing.T) {
	c := Chart{X: Axis{Min: 0.01, Max: 1, Log: true}, Y: Axis{Min: 0.9, Max: 1, Percent: true}}
	require.Equal(t, []Tick{{0, "1e-2"}, {200, "1e-1"}, {400, "1"}}, c.XTicks())
	require.Equal(t, []Tick{{220, "90%"}, {176, "92%"}, {132, "94%"}, {88, "96%"}, {44, "98%"}, {0, "100%"}}, c.YTicks())
	require.Equal(t, "0,220 200,110 400,0", c.Path(Line{Points: [][2]float64{{0, 0}, {0.001, 0.5}, {0.1, 0.95}, {1, 1}}}))
}
