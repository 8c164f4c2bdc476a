package board

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

// Whatever the device tree and the drivers say, a sensor has a node there and a model of one word.
func FuzzDeviceTree(f *testing.F) {
	f.Add("Raspberry Pi 5 Model B\x00", "51234\n", "imx708 10-001a\n", "base/i2c@88000/imx708@1a")
	f.Add("nvidia,tegra234\x00", "-1", "vi-output", "base/cam")
	f.Fuzz(func(t *testing.T, model, temperature, name, node string) {
		if !fs.ValidPath(node) || node == "." {
			return
		}
		file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
		link := func(to string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(to), Mode: fs.ModeSymlink} }
		root := fstest.MapFS{
			"sys/firmware/devicetree/base/model":            file(model),
			"sys/firmware/devicetree/base/compatible":       file(model),
			"sys/class/thermal/thermal_zone0/temp":          file(temperature),
			videoClass + "/v4l-subdev0/name":                file(name),
			videoClass + "/v4l-subdev0/device":              link("../../../devices/10-001a"),
			"sys/devices/10-001a/of_node":                   link("../../firmware/devicetree/soc/" + node),
			"sys/firmware/devicetree/soc/" + node + "/port": file(""),
		}
		sys, err := fs.Sub(root, "sys")
		require.NoError(t, err)
		info := Read(sys)
		require.True(t, strings.HasPrefix(model, info.Model) && !strings.HasSuffix(info.Model, "\x00") && info.Celsius >= 0)
		sensors := Sensors(root)
		require.Len(t, sensors, 1)
		require.Equal(t, "/soc/"+node, sensors[0].Node)
		require.NotContains(t, sensors[0].Model, " ")
	})
}
