package gpio_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/firmware/gpio"
	"lintel/testkit/gpiotest"
)

var lock = gpio.Pin{Line: "GPIO17", Active: gpio.Low}

// TestMain, in a child, is a daemon in mid-unlock.
func TestMain(m *testing.M) {
	if os.Getenv("HOLD_THE_LOCK") == "" {
		os.Exit(m.Run())
	}
	out, err := gpio.OpenOutput(lock)
	if err == nil {
		err = out.Set(true)
	}
	fmt.Println(err)
	_, _ = io.ReadAll(os.Stdin)
	out.Close()
}

func TestAnOutputMovesOnlyWhenTold(t *testing.T) {
	for active, traces := range map[gpio.Level][2]string{gpio.High: {"0", "010"}, gpio.Low: {"1", "101"}} {
		board := gpiotest.New(t)
		pin, line := gpio.Pin{Line: "GPIO17", Active: active}, board.Line("GPIO17")
		board.Do(func() {
			for range 3 {
				require.NoError(t, gpio.Restore(pin))
			}
			out, err := gpio.OpenOutput(pin)
			require.NoError(t, err)
			require.Equal(t, traces[0], line.Trace(), "starts and stops give no pulse")

			require.NoError(t, out.Set(true))
			require.NoError(t, out.Close())
			require.ErrorIs(t, out.Set(true), os.ErrClosed)
			require.Equal(t, traces[1], line.Trace(), "closing locks")
			require.False(t, line.Held())
		})
	}
}

func TestRestoreLocksAfterAKill(t *testing.T) {
	board := gpiotest.New(t)
	daemon := exec.CommandContext(t.Context(), os.Args[0])
	daemon.Env = append(os.Environ(), "HOLD_THE_LOCK=1")
	_, err := daemon.StdinPipe()
	require.NoError(t, err)
	output, err := daemon.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, board.Start(daemon))
	said, _ := bufio.NewReader(output).ReadString('\n')
	require.Equal(t, "<nil>\n", said)

	board.Do(func() { require.ErrorIs(t, gpio.Restore(lock), gpio.ErrBusy) })
	require.NoError(t, daemon.Process.Kill())
	require.Error(t, daemon.Wait())
	require.Equal(t, "10", board.Line("GPIO17").Trace(), "the door is left unlocked")

	board.Do(func() { require.NoError(t, gpio.Restore(lock)) })
	require.Equal(t, "101", board.Line("GPIO17").Trace())
}

func TestALineIsFoundWhateverItsChipsNumber(t *testing.T) {
	inner := gpiotest.Chip{Label: "gpio-brcmstb@107d508500", Lines: make([]string, 32)}
	for _, chips := range [][]gpiotest.Chip{{gpiotest.Pi5(), inner}, {inner, {Forbidden: true}, inner, gpiotest.Pi5()}} {
		for _, pin := range []gpio.Pin{{Line: "GPIO17"}, {Line: "gpio17"}, {Line: "17", Chip: "pinctrl-rp1"}, {Line: "GPIO17", Chip: "pinctrl-rp1"}} {
			board := gpiotest.New(t, chips...)
			board.Link("gpiochip4")
			pin.Active = gpio.Low
			board.Do(func() { require.NoError(t, gpio.Restore(pin)) })
			require.Equal(t, "1", board.Line("GPIO17").Trace(), pin)
		}
	}
}

func TestErrorsNameTheRemedy(t *testing.T) {
	pi := gpiotest.Pi5()
	pi.Taken = map[string]string{"GPIO8": "spi0 CS0"}
	expander := gpiotest.Chip{Label: "pcf8574", Lines: make([]string, 8)}
	for _, c := range []struct {
		chips      []gpiotest.Chip
		line, chip string
		want       string
	}{
		{nil, "gpio_4", "", "line gpio_4: no line has that name; the nearest are GPIO4, "},
		{nil, "17", "", "a place on the header or an offset"},
		{nil, "17", "gpiochip0", "number changes with the kernel"},
		{nil, "17", "/dev/gpiochip4", "number changes with the kernel"},
		{nil, "17", "pinctrl-bcm2711", "this board has pinctrl-rp1"},
		{nil, "28", "pinctrl-rp1", "offsets end at 27"},
		{[]gpiotest.Chip{pi}, "GPIO8", "", `in use by "spi0 CS0"; stop that program`},
		{[]gpiotest.Chip{{Forbidden: true}}, "GPIO17", "", "/dev/gpiochip0: permission denied; add Lintel's user to the group"},
		{[]gpiotest.Chip{expander}, "P0", "", "have no names; give an offset, and one of the chips pcf8574"},
		{[]gpiotest.Chip{expander, expander}, "3", "pcf8574", "only one line has"},
		{[]gpiotest.Chip{pi, {Label: "hat", Lines: []string{"GPIO17"}}}, "GPIO17", "", "both line 17 of pinctrl-rp1 and line 0 of hat fit"},
	} {
		board := gpiotest.New(t, c.chips...)
		board.Do(func() {
			require.ErrorContains(t, gpio.Restore(gpio.Pin{Line: c.line, Chip: c.chip, Active: gpio.High}), c.want)
		})
	}
}

func TestPolarityIsNeverAssumed(t *testing.T) {
	board := gpiotest.New(t)
	board.Do(func() { require.ErrorContains(t, gpio.Restore(gpio.Pin{Line: "GPIO17"}), "active: high") })
	require.Empty(t, board.Line("GPIO17").Levels())
}

func TestAJetsonsPinmuxIsPointedOut(t *testing.T) {
	gpiotest.New(t, gpiotest.Pi5(), gpiotest.Chip{Label: "tegra234-gpio", Lines: []string{"PAC.06"}}).Do(func() {
		for line, advised := range map[string]bool{"PAC.06": true, "GPIO17": false} {
			out, err := gpio.OpenOutput(gpio.Pin{Line: line, Active: gpio.High})
			require.NoError(t, err)
			require.Equal(t, advised, out.Advice() != "", line)
			require.NoError(t, out.Close())
		}
	})
}
