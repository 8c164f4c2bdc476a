package wiegand

import (
	"errors"
	"strings"

	"lintel/firmware/gpio"
)

// In is the pins that a reader or a keypad is wired to.
type In struct {
	D0   string `yaml:"d0"`
	D1   string `yaml:"d1"`
	Chip string `yaml:"chip"`
	// Active is the level at the board's pin during a pulse, which a transistor inverts.
	Active gpio.Level `yaml:"active" oneof:"high low"`
}

// IsZero reports whether no reader was given.
func (in In) IsZero() bool { return in == In{} }

// Pins are D0 and D1.
func (in In) Pins() []gpio.Pin {
	return []gpio.Pin{{Line: in.D0, Chip: in.Chip, Active: in.Active}, {Line: in.D1, Chip: in.Chip, Active: in.Active}}
}

// Validate finds a bad setting, without touching the board.
func (in In) Validate() (key string, err error) {
	for i, pin := range in.Pins() {
		if key, err := pin.Validate(); key == "line" {
			return []string{"d0", "d1"}[i], err
		} else if err != nil {
			return key, err
		}
	}
	if strings.EqualFold(in.D0, in.D1) {
		return "d1", errors.New("d0 and d1 need a line each")
	}
	return "", nil
}

// Out is the pins that a panel is wired to.
type Out struct {
	D0     string     `yaml:"d0"`
	D1     string     `yaml:"d1"`
	Chip   string     `yaml:"chip"`
	Active gpio.Level `yaml:"active" oneof:"high low"`
	Bits   Format     `yaml:"bits"`
}

// IsZero reports whether no panel was given.
func (o Out) IsZero() bool { return o == Out{} }

// Pins are D0 and D1.
func (o Out) Pins() []gpio.Pin { return o.wires().Pins() }

// Validate finds a bad setting, without touching the board.
func (o Out) Validate() (key string, err error) {
	if o.Bits.Validate() != nil {
		return "bits", errors.New("say whether the panel expects `bits: 26` or `bits: 34`")
	}
	return o.wires().Validate()
}

func (o Out) wires() In { return In{o.D0, o.D1, o.Chip, o.Active} }
