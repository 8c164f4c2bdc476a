// Package wiegand speaks the two-wire protocol of card readers and keypads: as a
// reader to a site's panel, and as the panel to a reader.
package wiegand

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Card is what a card says: its facility code in the upper 16 bits, and its
// number in the lower. It opens doors, so printing it gives a mask; see Reveal.
type Card uint32

// NewCard joins a facility code and a number.
func NewCard(facility, number uint16) Card { return Card(facility)<<16 | Card(number) }

var (
	// A comma counts only before five digits, as cards print it: 12,345 may be a whole number.
	twoParts = regexp.MustCompile(`^(\d+)(?: *: *(\d+)|, ?(\d{5}))$`)

	errCardText = errors.New("write a card as facility:number, each up to 65535, such as 212:7041, or as one whole number up to 4294967295")
)

// ParseCard reads a card as 212:7041, 212,07041, 0013900673 or 0xD41B81. Its
// error does not quote the text.
func ParseCard(text string) (Card, error) {
	text = strings.TrimSpace(text)
	if parts := twoParts.FindStringSubmatch(text); parts != nil {
		facility, badFacility := strconv.ParseUint(parts[1], 10, 16)
		number, badNumber := strconv.ParseUint(parts[2]+parts[3], 10, 16)
		if badFacility != nil || badNumber != nil {
			return 0, errCardText
		}
		return NewCard(uint16(facility), uint16(number)), nil
	}
	base := 10
	if digits, ok := strings.CutPrefix(strings.ToLower(text), "0x"); ok {
		text, base = digits, 16
	}
	whole, err := strconv.ParseUint(text, base, 32)
	if err != nil {
		return 0, errCardText
	}
	return Card(whole), nil
}

// Reveal writes the card as facility:number.
func (c Card) Reveal() string { return fmt.Sprintf("%d:%d", uint16(c>>16), uint16(c)) }

// Format gives a mask, whatever the verb.
func (Card) Format(f fmt.State, _ rune) { fmt.Fprint(f, "[card]") }

// MarshalText gives the mask. To store a card, convert it to uint32.
func (c Card) MarshalText() ([]byte, error) { return fmt.Append(nil, c), nil }
