package gpio

import (
	"errors"
	"sync"

	"github.com/warthog618/go-gpiocdev/uapi"
)

// Output is a line that Lintel drives.
type Output struct {
	*claim
	// mu keeps a Set from coming between Close's return to idle and its release.
	mu sync.Mutex
}

// OpenOutput claims a line at its idle level.
func OpenOutput(pin Pin) (*Output, error) {
	c, err := claimLines(uapi.LineFlagOutput, pin)
	if err != nil {
		return nil, err
	}
	return &Output{claim: c}, nil
}

// Set makes the line active or idle.
func (o *Output) Set(active bool) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.set(active)
}

func (o *Output) set(active bool) error {
	values := uapi.LineValues{Mask: 1}
	if active {
		values.Bits = 1
	}
	return o.control(func(fd uintptr) error { return uapi.SetLineValues(fd, values) })
}

// Close leaves the line idle, and gives it up.
func (o *Output) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return errors.Join(o.set(false), o.file.Close())
}

// Restore puts back to idle a line that a killed process may have left active.
// While its holder lives, the error is ErrBusy and the line is not touched.
func Restore(pin Pin) error {
	o, err := OpenOutput(pin)
	if err != nil {
		return err
	}
	return o.Close()
}
