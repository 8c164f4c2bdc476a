package gpio_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/firmware/gpio"
	"lintel/testkit/gpiotest"
)

var button = gpio.Switch{Line: "GPIO27", Active: gpio.Low}

func open(t *testing.T, board *gpiotest.Board, s gpio.Switch) (in *gpio.Input) {
	var err error
	board.Do(func() { in, err = gpio.OpenInput(s) })
	require.NoError(t, err)
	t.Cleanup(func() { in.Close() })
	return in
}

func watch(t *testing.T, board *gpiotest.Board, in *gpio.Input) (changes chan gpio.Change, stop func() error) {
	ctx, cancel := context.WithCancel(t.Context())
	changes, ended := make(chan gpio.Change, 100), make(chan error, 1)
	go board.Do(func() {
		ended <- in.Run(ctx, func(c gpio.Change) { changes <- c })
		close(changes)
	})
	return changes, func() error {
		cancel()
		return <-ended
	}
}

func TestAnInputStartsAsItsBiasAndPolaritySay(t *testing.T) {
	for s, active := range map[gpio.Switch]bool{
		{Active: gpio.Low}:                       false,
		{Active: gpio.High}:                      true, // A cut loop is an alarm.
		{Active: gpio.High, Bias: gpio.PullDown}: false,
	} {
		s.Line = "GPIO27"
		require.Equal(t, active, open(t, gpiotest.New(t), s).Initial(), s)
	}
}

func TestAPressThatIsReadLateCountsOnceAndAGlitchNever(t *testing.T) {
	board := gpiotest.New(t)
	in, start := open(t, board, button), time.Now().Add(-time.Second)
	var levels []gpiotest.Level
	for i, ms := range []time.Duration{0, 29, 200, 201, 203, 204, 207, 300, 302, 303} {
		levels = append(levels, gpiotest.Level{High: i%2 == 1, At: start.Add(ms * time.Millisecond)})
	}
	board.Line("GPIO27").Play(levels...)

	changes, stop := watch(t, board, in)
	press, release := <-changes, <-changes
	require.NoError(t, stop())
	require.Equal(t, []bool{true, false}, []bool{press.Active, release.Active})
	require.Equal(t, 96*time.Millisecond, release.At.Sub(press.At))
	require.WithinDuration(t, start.Add(207*time.Millisecond), press.At, 400*time.Millisecond)
	require.Empty(t, changes)
	require.False(t, board.Line("GPIO27").Held())
}

func TestChipsWithAndWithoutEdgesAreWatched(t *testing.T) {
	for _, noEdges := range []bool{false, true} {
		chip := gpiotest.Pi5()
		chip.NoEdges = noEdges
		board := gpiotest.New(t, chip)
		changes, stop := watch(t, board, open(t, board, button))
		for _, pressed := range []bool{true, false, true} {
			board.Line("GPIO27").Drive(!pressed)
			require.Equal(t, pressed, (<-changes).Active)
		}
		require.NoError(t, stop())
	}
}

func TestAChipThatGoesIsReported(t *testing.T) {
	board := gpiotest.New(t)
	changes, stop := watch(t, board, open(t, board, button))
	board.Unplug()
	_, changed := <-changes
	require.False(t, changed)
	require.ErrorContains(t, stop(), "line GPIO27")
}

func TestEdgesThatWaitBeatADeadlineThatHasPassed(t *testing.T) {
	board := gpiotest.New(t)
	board.Do(func() {
		pulses, err := gpio.OpenPulses(gpio.PullUp, lock, button.Pin())
		require.NoError(t, err)
		defer pulses.Close()
		board.Line("GPIO27").Drive(false)
		board.Line("GPIO27").Drive(true)
		board.Line("GPIO17").Overflow()
		board.Line("GPIO17").Drive(false)

		past := time.Now().Add(-time.Hour)
		for _, want := range []gpio.Edge{{Line: 1, Active: true}, {Line: 0, Active: true, AfterLoss: true}} {
			edge, err := pulses.Next(past)
			require.NoError(t, err)
			want.At = edge.At
			require.Equal(t, want, edge)
		}
		_, err = pulses.Next(past)
		require.ErrorIs(t, err, gpio.ErrQuiet)
	})
}
