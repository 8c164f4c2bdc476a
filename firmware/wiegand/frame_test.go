package wiegand_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/firmware/wiegand"
)

func TestTheManualsVectors(t *testing.T) {
	for _, v := range []struct {
		format                  wiegand.Format
		leading, data, trailing uint64
		packed                  string
	}{
		{wiegand.Bits26, 1, 0xD41B81, 0, "ea0dc080"},
		{wiegand.Bits26, 1, 0x166A37, 0, "8b351b80"},
		{wiegand.Bits34, 1, 0x89D41B81, 1, "c4ea0dc0c0"},
	} {
		want := wiegand.Frame{Value: v.leading<<(v.format-1) | v.data<<1 | v.trailing, Len: int(v.format)}
		frame, err := wiegand.Card(v.data).Frame(v.format)
		require.NoError(t, err)
		require.Equal(t, want.Value, frame.Value)
		require.Equal(t, v.packed, fmt.Sprintf("%x", frame.Bytes()))
		card, err := want.Card()
		require.NoError(t, err)
		require.EqualValues(t, v.data, card)
	}
}

func TestACardIsNeverCutToFit(t *testing.T) {
	_, err := wiegand.NewCard(256, 1).Frame(wiegand.Bits26)
	require.ErrorContains(t, err, "use 34 bits")
}

func TestAnyOneWrongBitIsCaught(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		format := rapid.SampledFrom([]wiegand.Format{26, 34}).Draw(t, "format")
		frame, err := wiegand.Card(rapid.Uint32().Draw(t, "card") >> (34 - format)).Frame(format)
		require.NoError(t, err)
		frame.Value ^= 1 << rapid.IntRange(0, frame.Len-1).Draw(t, "bit")
		_, err = frame.Card()
		require.ErrorIs(t, err, wiegand.ErrParity)
	})
}

func TestKeys(t *testing.T) {
	for frame, want := range map[wiegand.Frame]rune{
		{0x0, 4}: '0', {0x9, 4}: '9', {0xA, 4}: '*', {0xB, 4}: '#', {0xC, 4}: 0,
		{0xF0, 8}: '0', {0xE1, 8}: '1', {0x5A, 8}: '*', {0x4B, 8}: '#', {0x01, 8}: 0, {0x1, 5}: 0,
	} {
		key, err := frame.Key()
		require.Equal(t, want, key, frame.Value)
		require.Equal(t, want == 0, err != nil, frame.Value)
	}
}

func TestCardsAsPeopleWriteThem(t *testing.T) {
	for _, text := range []string{"212:7041", " 212 : 07041\r", "212,07041", "212, 07041", "13900673", "0013900673", "0xD41B81", "0Xd41b81"} {
		card, err := wiegand.ParseCard(text)
		require.NoError(t, err, text)
		require.Equal(t, "212:7041", card.Reveal())
	}
	// The last few are what a spreadsheet makes of a card.
	for _, text := range []string{"", "D41B81", "-7041", "65536:7041", "1:70410", "4294967296", "13,900", "212,0704", "212.07041", "1.39E+07", "12:34:00"} {
		_, err := wiegand.ParseCard(text)
		require.ErrorContains(t, err, "facility:number", text)
	}
}

func FuzzParseCard(f *testing.F) {
	for _, seed := range []string{"212:7041", "212,07041", "0xD41B81", "4294967295"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if card, err := wiegand.ParseCard(text); err == nil {
			again, err := wiegand.ParseCard(card.Reveal())
			require.NoError(t, err)
			require.Equal(t, card, again)
		}
	})
}

func TestNeitherACardNorAKeyCanBePrinted(t *testing.T) {
	shown := func(card wiegand.Card, key rune) string {
		var out bytes.Buffer
		frame, _ := card.Frame(wiegand.Bits34)
		noTime := &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey {
				return slog.Attr{}
			}
			return a
		}}
		for _, value := range []any{card, frame, wiegand.Reading{Frame: frame, Key: key}} {
			fmt.Fprintf(&out, "%v %+[1]v %#[1]v %[1]d %[1]x %[1]s", value)
			slog.New(slog.NewTextHandler(&out, noTime)).Info("", "value", value)
			slog.New(slog.NewJSONHandler(&out, noTime)).Info("", "value", value)
		}
		return out.String()
	}
	require.Equal(t, shown(1, '1'), shown(0xD41B81, '7'))
}
