package board

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestReadGivesTheModelAndTheHottestSensor(t *testing.T) {
	require.Equal(t, Info{Model: "Raspberry Pi 5 Model B Rev 1.0", Celsius: 61.5}, Read(fstest.MapFS{
		"firmware/devicetree/base/model":   {Data: []byte("Raspberry Pi 5 Model B Rev 1.0\x00")},
		"class/thermal/thermal_zone0/temp": {Data: []byte("61500\n")},
		"class/thermal/thermal_zone1/temp": {Data: []byte("40000\n")},
		"class/thermal/thermal_zone2/temp": {},
	}))
	require.Zero(t, Read(fstest.MapFS{}))
}
