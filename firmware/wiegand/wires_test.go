package wiegand_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/firmware/gpio"
	"lintel/firmware/wiegand"
	"lintel/testkit/gpiotest"
)

func TestAPanelReceivesTheCard(t *testing.T) {
	for format, card := range map[wiegand.Format]wiegand.Card{26: 0xD41B81, 34: 0x89D41B81} {
		board := gpiotest.New(t)
		board.Do(func() {
			w, err := wiegand.OpenWriter(wiegand.Out{D0: "GPIO5", D1: "GPIO6", Active: gpio.Low, Bits: format})
			require.NoError(t, err)
			// The stand-in is slower than a chip.
			if _, err := w.Send(card); err != nil {
				require.ErrorIs(t, err, wiegand.ErrMissed)
			}
			require.NoError(t, w.Close())
		})
		received, err := board.Wires("GPIO5", "GPIO6").Received().Card()
		require.NoError(t, err)
		require.Equal(t, card.Reveal(), received.Reveal())
		require.True(t, board.Line("GPIO5").High() && board.Line("GPIO6").High())
	}
}

func TestFramesAreToldApartHoweverLateTheyAreRead(t *testing.T) {
	board := gpiotest.New(t)
	var reader *wiegand.Reader
	var err error
	board.Do(func() { reader, err = wiegand.OpenReader(wiegand.In{D0: "GPIO5", D1: "GPIO6", Active: gpio.Low}) })
	require.NoError(t, err)
	wires := board.Wires("GPIO5", "GPIO6")
	short, _ := wiegand.NewCard(212, 7041).Frame(26)
	long, _ := wiegand.NewCard(35284, 7041).Frame(34)
	wires.Send(short, long, wiegand.Frame{Len: 1}, wiegand.Frame{Value: 0xE1, Len: 8})

	ctx, cancel := context.WithCancel(t.Context())
	readings, ended := make(chan wiegand.Reading, 10), make(chan error)
	go func() { ended <- reader.Run(ctx, func(r wiegand.Reading) { readings <- r }) }()
	wires.Type("0#")
	require.Equal(t, short, (<-readings).Frame)
	require.Equal(t, long, (<-readings).Frame)
	require.ErrorIs(t, (<-readings).Err, wiegand.ErrNoise)
	require.Equal(t, "10#", string([]rune{(<-readings).Key, (<-readings).Key, (<-readings).Key}))
	cancel()
	require.NoError(t, <-ended)
	require.Empty(t, readings)
	require.False(t, wires[0].Held())
}

func TestAReaderNeedsOneChipThatReportsEdges(t *testing.T) {
	gpiotest.New(t, gpiotest.Pi5(), gpiotest.Chip{Label: "pcf8574", Lines: []string{"P0", "P1"}, NoEdges: true}).Do(func() {
		for d0, want := range map[string]string{"P0": "use a pin on the board's own header", "GPIO5": "same chip"} {
			_, err := wiegand.OpenReader(wiegand.In{D0: d0, D1: "P1", Active: gpio.Low})
			require.ErrorContains(t, err, want)
		}
	})
}

func TestSettings(t *testing.T) {
	for out, want := range map[wiegand.Out]string{
		{D0: "GPIO5", D1: "GPIO6", Active: gpio.High, Bits: 26}: "",
		{D0: "GPIO5", D1: "GPIO6", Active: gpio.High}:           "bits",
		{D0: "GPIO5", D1: "GPIO6", Bits: 34}:                    "active",
		{D0: "GPIO5", D1: "gpio5", Active: gpio.High, Bits: 26}: "d1",
		{D0: "5", D1: "GPIO6", Active: gpio.High, Bits: 26}:     "d0",
	} {
		key, err := out.Validate()
		require.Equal(t, want, key)
		require.Equal(t, want != "", err != nil)
	}
}
