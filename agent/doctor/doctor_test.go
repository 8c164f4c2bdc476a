package doctor

import (
	"bytes"
	"path/filepath"
	"testing"
	"testing/fstest"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/agent/config"
	"lintel/agent/health"
	"lintel/face"
)

func requireResult(t *testing.T, want Result, f Finding) {
	t.Helper()
	require.Equal(t, want, f.Result, f)
	require.Equal(t, want == Warning || want == Failed, f.Remedy != "", f)
}

func TestHeatAndPower(t *testing.T) {
	pi := func(millidegrees, alarm string) *visit {
		return &visit{Options: Options{Sys: fstest.MapFS{
			"firmware/devicetree/base/model":     {Data: []byte("Raspberry Pi 5\x00")},
			"class/thermal/thermal_zone0/temp":   {Data: []byte(millidegrees)},
			"class/hwmon/hwmon3/name":            {Data: []byte("rpi_volt\n")},
			"class/hwmon/hwmon3/in0_lcrit_alarm": {Data: []byte(alarm)},
		}}}
	}
	for millidegrees, want := range map[string]Result{"": Skipped, "61000": OK, "77000": Warning, "82000": Failed} {
		requireResult(t, want, pi(millidegrees, "0").heat())
	}
	synctest.Test(t, func(t *testing.T) {
		for alarm, want := range map[string]Result{"": Skipped, "0\n": OK, "1\n": Failed} {
			requireResult(t, want, pi("", alarm).power(t.Context()))
		}
		remembered := pi("", "0")
		remembered.daemon = &api.DaemonStatus{Faults: []health.Fault{{Part: health.Part{Name: "power"}, Reason: "it dipped; mend it"}, {Part: health.Part{Name: "journal"}, Reason: "full"}}}
		require.Equal(t, Finding{Check: "power", Result: Failed, Detail: "it dipped", Remedy: "mend it"}, remembered.power(t.Context()))
		require.Equal(t, []Finding{{Check: "journal", Result: Failed, Detail: "full", Remedy: seeLog}}, remembered.otherFaults())
	})
}

func TestClockAndDisk(t *testing.T) {
	requireResult(t, OK, judgeClock(api.Clock{Trusted: true, Matters: true}))
	requireResult(t, Warning, judgeClock(api.Clock{}))
	requireResult(t, Failed, judgeClock(api.Clock{Matters: true}))
	for megabytes, want := range map[uint64]Result{0: Failed, 49: Failed, 50: Warning, 499: Warning, 500: OK} {
		requireResult(t, want, judgeRoom("data", megabytes))
	}
	absent := visit{Options: Options{Config: config.Config{DataDir: config.Path(filepath.Join(t.TempDir(), "absent"))}}}
	requireResult(t, Failed, absent.disk())
}

func TestRateAndScene(t *testing.T) {
	for rate, want := range map[float64]Result{1: Failed, 5: Warning, 15: OK} {
		requireResult(t, want, (&sight{rate: rate}).judgeFlow())
	}
	for level, want := range map[byte]Result{3: Failed, 110: OK, 252: Failed} {
		s := sight{picture: face.Image{Width: 2, Height: 2, Pix: bytes.Repeat([]byte{level}, 12)}}
		requireResult(t, want, s.judgeScene())
	}
}

func TestContact(t *testing.T) {
	for want, cases := range map[Result][][]bool{
		OK: {{false, true, false}}, Warning: {{false}, {false, true}}, Failed: {{true}, {true, false, true}},
	} {
		for _, open := range cases {
			requireResult(t, want, passage{open: open}.judgeContact(check{}))
		}
	}
}
