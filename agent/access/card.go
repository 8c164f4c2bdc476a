package access

import (
	"fmt"
	"log/slog"
	"math/bits"
	"strconv"
	"strings"

	"lintel/agent/refusal"
	"lintel/firmware/wiegand"
)

// Card is what a reader tells of one. Printing or logging it gives a mask.
type Card struct {
	// Bits is 0 for a card of 26 or 34 bits, which is the same card at either
	// length. Otherwise it is the length of the frame.
	Bits int `json:"bits,omitempty"`
	// Value is the wiegand.Card, or else the whole frame.
	Value uint64 `json:"value"`
}

const minRawBits, maxRawBits = 16, 64

// NumberedCard is a card of 26 or 34 bits.
func NumberedCard(c wiegand.Card) Card { return Card{Value: uint64(c)} }

// ReadCard is the card that sent a frame. It fails for a key, or for bad parity.
func ReadCard(f wiegand.Frame) (Card, error) {
	if wiegand.Format(f.Len).Validate() == nil {
		c, err := f.Card()
		return NumberedCard(c), err
	}
	if f.Len < minRawBits || f.Len > maxRawBits || bits.Len64(f.Value) > f.Len {
		return Card{}, fmt.Errorf("a card's frame has %d to %d bits, which hold all of it", minRawBits, maxRawBits)
	}
	return Card{Bits: f.Len, Value: f.Value}, nil
}

// Frame is the card as a panel is to get it. A raw card keeps its own length.
func (c Card) Frame(format wiegand.Format) (wiegand.Frame, error) {
	if c.Bits != 0 {
		return wiegand.Frame{Value: c.Value, Len: c.Bits}, nil
	}
	return wiegand.Card(c.Value).Frame(format)
}

// ParseCard reads what wiegand.ParseCard does, and raw:BITS:HEX. Its errors do not repeat the text.
func ParseCard(text string) (Card, error) {
	card, err := parseCard(strings.ToLower(strings.TrimSpace(text)))
	if err == nil && card.Value == 0 {
		return card, refusal.Invalid.Errorf("a card of all zeros is what a faulty reader sends, so nobody can hold it")
	}
	return card, refusal.Invalid.Mark(err)
}

func parseCard(text string) (Card, error) {
	raw, isRaw := strings.CutPrefix(text, "raw:")
	if !isRaw {
		c, err := wiegand.ParseCard(text)
		if err != nil {
			err = fmt.Errorf("%w; a card of another length is raw:BITS:HEX", err)
		}
		return NumberedCard(c), err
	}
	decimal, hex, _ := strings.Cut(raw, ":")
	length, badLength := strconv.Atoi(decimal)
	value, badValue := strconv.ParseUint(strings.TrimPrefix(hex, "0x"), 16, 64)
	if badLength != nil || badValue != nil {
		return Card{}, fmt.Errorf("write a raw card as raw:BITS:HEX, its whole frame of up to %d bits", maxRawBits)
	}
	return ReadCard(wiegand.Frame{Value: value, Len: length})
}

// Reveal writes the card as ParseCard reads it.
func (c Card) Reveal() string {
	if c.Bits == 0 {
		return wiegand.Card(c.Value).Reveal()
	}
	return fmt.Sprintf("raw:%d:%X", c.Bits, c.Value)
}

func (Card) String() string { return "[card]" }

// LogValue gives the mask.
func (c Card) LogValue() slog.Value { return slog.StringValue(c.String()) }
