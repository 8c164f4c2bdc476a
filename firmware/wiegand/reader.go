package wiegand

import (
	"context"
	"errors"
	"fmt"
	"time"

	"lintel/firmware/gpio"
)

// Reading is one frame from a reader or a keypad. It has a Key, a card's Frame or an Err.
type Reading struct {
	// Frame has 24 to 64 bits. Its parity is not checked yet.
	Frame Frame
	// Key is a digit, '*' or '#'.
	Key rune
	Err error
	// At is when the last pulse came.
	At time.Time
}

// Format gives a mask, whatever the verb: keys make up PINs.
func (Reading) Format(f fmt.State, _ rune) { fmt.Fprint(f, "[reading]") }

// MarshalText gives the mask.
func (r Reading) MarshalText() ([]byte, error) { return fmt.Append(nil, r), nil }

// Reader listens to a card reader or a keypad.
type Reader struct{ pulses *gpio.Edges }

// OpenReader claims the pins.
func OpenReader(in In) (*Reader, error) {
	pulses, err := gpio.OpenPulses(gpio.PullUp, in.Pins()...)
	if err != nil {
		return nil, err
	}
	return &Reader{pulses}, nil
}

// Run reports each frame, until ctx ends or the chip fails. Then it closes the reader.
func (r *Reader) Run(ctx context.Context, read func(Reading)) error {
	defer r.Close()
	defer context.AfterFunc(ctx, func() { r.Close() })()
	var b burst
	for {
		pulse, err := r.pulses.Next(b.end())
		quiet := errors.Is(err, gpio.ErrQuiet)
		if ctx.Err() != nil {
			return nil
		} else if err != nil && !quiet {
			return err
		}
		if quiet || b.endsBefore(pulse) {
			read(b.reading())
			b = burst{}
		}
		if !quiet {
			b.add(pulse)
		}
	}
}

// Close gives the pins up. It may be called again.
func (r *Reader) Close() error { return r.pulses.Close() }
