package models_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/face"
	"lintel/inference/convert/converttest"
	"lintel/inference/models"
)

// drawing is testdata/drawn.json, which drawn.py makes with other runtimes.
type drawing struct {
	Width, Height int
	Shapes        [][7]int
	Outputs       map[models.ID][]struct {
		Length int
		At     map[int]float64
	}
}

func (d drawing) pixels() []byte {
	pixels := face.NewImage(d.Width, d.Height).Pix
	for _, s := range d.Shapes {
		for i := range pixels {
			x, y := (i/3%d.Width-s[0])*s[3], (i/3/d.Width-s[1])*s[2]
			if x*x+y*y <= s[2]*s[2]*s[3]*s[3] {
				pixels[i] = byte(s[4+i%3])
			}
		}
	}
	return pixels
}

func TestResizedNetworksMatchOtherRuntimes(t *testing.T) {
	content, err := os.ReadFile("testdata/drawn.json")
	require.NoError(t, err)
	var d drawing
	require.NoError(t, json.Unmarshal(content, &d))
	for _, id := range []models.ID{models.YuNet, models.Mask} {
		for form, tolerance := range map[models.Form]float64{models.Float: 1e-4, models.Int8: 0.1} {
			t.Run(fmt.Sprint(id, "/", form), func(t *testing.T) {
				for _, size := range [][2]int{{32, 32}, {96, 64}, {d.Width, d.Height}} {
					network, err := library(t, form).LoadSized(t.Context(), id, size[0], size[1])
					require.NoError(t, err)
					defer network.Close()
					require.True(t, network.Accelerated())
					converttest.Run(t, network, d.pixels()[:len(network.Pixels())])
					if size[0] != d.Width {
						continue
					}
					require.Len(t, d.Outputs[id], network.Outputs())
					var gap float64
					for i, want := range d.Outputs[id] {
						require.Len(t, network.Output(i), want.Length)
						for at, value := range want.At {
							gap = max(gap, math.Abs(value-float64(network.Output(i)[at])))
						}
					}
					t.Logf("gap %.2g", gap)
					require.Less(t, gap, tolerance)
				}
			})
		}
	}
}
