package wiegand

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
)

// Format is the length of a card's frame in bits, with its two parity bits.
type Format int

// The formats.
const (
	Bits26 Format = 26
	Bits34 Format = 34
)

// Validate refuses a format other than the two above.
func (f Format) Validate() error {
	if f != Bits26 && f != Bits34 {
		return fmt.Errorf("cards of %d bits are not supported; set both ends to 26 or 34 bits", int(f))
	}
	return nil
}

// ErrParity means that a frame was damaged on its way.
var ErrParity = errors.New("a frame failed its parity check; see that D0 and D1 are not swapped, and that the grounds are joined")

// Frame is a run of bits on the wires. It prints as its length alone.
type Frame struct {
	// Value holds the last 64 bits at most, the very last in its lowest place.
	Value uint64
	Len   int
}

// Frame lays the card out between an even and an odd parity bit.
func (c Card) Frame(format Format) (Frame, error) {
	if err := format.Validate(); err != nil {
		return Frame{}, err
	}
	data, width := uint64(c), int(format)-2
	if bits.Len64(data) > width {
		return Frame{}, errors.New("the card's facility code is over 255, and does not fit in 26 bits; use 34 bits or another card")
	}
	even := uint64(bits.OnesCount64(data>>(width/2)) % 2)
	odd := uint64(1 - bits.OnesCount64(data&(1<<(width/2)-1))%2)
	return Frame{even<<(width+1) | data<<1 | odd, int(format)}, nil
}

// Card is the card in a frame of 26 or 34 bits.
func (f Frame) Card() (Card, error) {
	if err := Format(f.Len).Validate(); err != nil {
		return 0, err
	}
	card := Card(f.Value >> 1 & (1<<(f.Len-2) - 1))
	if sound, _ := card.Frame(Format(f.Len)); sound != f {
		return 0, ErrParity
	}
	return card, nil
}

// Key is the key in a keypad's frame of 4 or 8 bits: a digit, '*' or '#'.
func (f Frame) Key() (rune, error) {
	const keys = "0123456789*#"
	code := f.Value & 0xf
	switch {
	case f.Len == 8 && f.Value>>4 != code^0xf:
		return 0, ErrParity
	case f.Len != 4 && f.Len != 8 || code >= uint64(len(keys)):
		return 0, errors.New("the keypad sent a key other than 0 to 9, * and #; if it was one of those, see that D0 and D1 are not swapped")
	}
	return rune(keys[code]), nil
}

// Bit is the i'th bit on the wires, counted from 0.
func (f Frame) Bit(i int) int { return int(f.Value >> (f.Len - 1 - i) & 1) }

// Bytes packs a card's frame from its first bit on and pads it with zeros, as OSDP carries it.
func (f Frame) Bytes() []byte {
	return binary.BigEndian.AppendUint64(nil, f.Value<<(64-f.Len))[:(f.Len+7)/8]
}

// Format gives the length, whatever the verb.
func (f Frame) Format(state fmt.State, _ rune) { fmt.Fprintf(state, "[%d bits]", f.Len) }

// MarshalText gives the length.
func (f Frame) MarshalText() ([]byte, error) { return fmt.Append(nil, f), nil }
