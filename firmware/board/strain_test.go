package board

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestFaultsOfPowerAndHeatDoNotFlap(t *testing.T) {
	const alarm, temperature = "class/hwmon/hwmon2/in0_lcrit_alarm", "class/thermal/thermal_zone0/temp"
	sys := t.TempDir()
	require.NoError(t, os.CopyFS(sys, fstest.MapFS{
		"firmware/devicetree/base/model":     {Data: []byte("Raspberry Pi 4 Model B\x00")},
		"class/hwmon/hwmon1/name":            {Data: []byte("ina3221\n")},
		"class/hwmon/hwmon1/in0_lcrit_alarm": {Data: []byte("1\n")},
		"class/hwmon/hwmon2/name":            {Data: []byte("rpi_volt\n")},
		alarm:                                {Data: []byte("0\n")},
		temperature:                          {Data: []byte("79000\n")},
	}))
	synctest.Test(t, func(t *testing.T) {
		var faults sync.Map
		go Watch(t.Context(), os.DirFS(sys), func(err error) { faults.Store(alarm, err) }, func(err error) { faults.Store(temperature, err) })
		for i, step := range []struct {
			file, value string
			wait        time.Duration
			faulty      bool
		}{
			{alarm, "0", watchEvery, false}, {alarm, "1", watchEvery, true}, {alarm, "0", 9 * time.Minute, true}, {alarm, "0", 2 * time.Minute, false},
			{temperature, "79900", watchEvery, false}, {temperature, "80000", watchEvery, true},
			{temperature, "76000", time.Minute, true}, {temperature, "75000", watchEvery, false},
		} {
			synctest.Wait()
			require.NoError(t, os.WriteFile(filepath.Join(sys, step.file), []byte(step.value+"\n"), 0o600))
			time.Sleep(step.wait)
			synctest.Wait()
			fault, _ := faults.Load(step.file)
			require.Equal(t, step.faulty, fault != nil, "step %d", i)
		}
	})
	require.NoError(t, Info{Model: "NVIDIA Jetson Orin Nano", Celsius: 85}.Overheating())
}
