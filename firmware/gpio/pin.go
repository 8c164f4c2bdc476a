// Package gpio drives and watches a board's pins, through the kernel's character
// device. Levels here are logical: a line is active or idle, and its settings
// say which voltage that is.
package gpio

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Level is a voltage on a pin.
type Level string

// The levels.
const (
	High Level = "high"
	Low  Level = "low"
)

// Pin says where a line is, and what its levels mean.
type Pin struct {
	// Line is a name such as GPIO17 or, with Chip, an offset.
	Line string `yaml:"line"`
	// Chip is a label such as pinctrl-rp1.
	Chip string `yaml:"chip"`
	// Active is the level that unlocks, lights or sounds. It has no default.
	Active Level `yaml:"active" oneof:"high low"`
}

// IsZero reports whether no pin was given.
func (p Pin) IsZero() bool { return p == Pin{} }

func (p Pin) String() string {
	if p.Chip == "" {
		return "line " + p.Line
	}
	return "line " + p.Line + " of " + p.Chip
}

// Validate finds a bad setting, without touching the board.
func (p Pin) Validate() (key string, err error) {
	switch {
	case p.Line == "":
		return "line", errors.New("name the line, such as GPIO17; `gpioinfo` lists the names")
	case p.Chip == "" && isNumber(p.Line):
		return "line", fmt.Errorf("%s could be a place on the header or an offset; give the line's name, such as GPIO17, or add the chip's label", p.Line)
	case isNumber(strings.TrimPrefix(strings.TrimPrefix(p.Chip, "/dev/"), "gpiochip")):
		return "chip", errors.New("a chip's number changes with the kernel; give its label, such as pinctrl-rp1, which `gpiodetect` shows in brackets")
	case p.Active != High && p.Active != Low:
		return "active", errors.New("say whether the line is `active: high` or `active: low`; a wrong guess could hold the door open")
	}
	return "", nil
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// Bias is the resistor inside the chip that holds an open input.
type Bias string

// The biases.
const (
	PullUp   Bias = "up"
	PullDown Bias = "down"
	NoPull   Bias = "none"
)

// Switch is a button or a contact on a pin.
type Switch struct {
	Line string `yaml:"line"`
	Chip string `yaml:"chip"`
	// Active is the level that means pressed, open or alarmed. It has no default.
	Active Level `yaml:"active" oneof:"high low"`
	// Bias is PullUp if empty, for a switch between the pin and ground.
	Bias Bias `yaml:"bias" oneof:"up down none"`
	// DebounceMS is how long a level must last to count: 30 if zero.
	DebounceMS int `yaml:"debounce_ms"`
}

// IsZero reports whether no switch was given.
func (s Switch) IsZero() bool { return s == Switch{} }

// Pin is where the switch is.
func (s Switch) Pin() Pin { return Pin{s.Line, s.Chip, s.Active} }

// Validate finds a bad setting, without touching the board.
func (s Switch) Validate() (key string, err error) {
	if s.DebounceMS < 0 || s.DebounceMS > 2000 {
		return "debounce_ms", fmt.Errorf("%d is not between 1 and 2000 milliseconds", s.DebounceMS)
	}
	return s.Pin().Validate()
}

func (s Switch) debounce() time.Duration {
	return time.Duration(cmp.Or(s.DebounceMS, 30)) * time.Millisecond
}
