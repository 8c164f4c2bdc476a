package gpio

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/warthog618/go-gpiocdev/uapi"
	"golang.org/x/sys/unix"
)

// ErrBusy means that a program or a driver holds the line.
var ErrBusy = errors.New("in use")

var (
	errNoEdges = errors.New("the chip cannot report edges; use a pin on the board's own header")
	biasFlags  = map[Bias]uapi.LineFlag{"": uapi.LineFlagBiasPullUp, PullUp: uapi.LineFlagBiasPullUp, PullDown: uapi.LineFlagBiasPullDown, NoPull: uapi.LineFlagBiasDisabled}
)

// consumer is the holder's name that gpioinfo shows.
const consumer = "lintel"

// claim is lines of one chip, held until it is closed. It uses gpiocdev's lower
// layer, because the upper hides read errors, and whether edges are still waiting.
type claim struct {
	pin     Pin
	label   string
	offsets []uint32
	file    *os.File
}

// claimLines takes pins of one polarity. An output starts idle, in that same call.
func claimLines(flags uapi.LineFlag, pins ...Pin) (*claim, error) {
	b := openBoard()
	defer b.close()
	request := uapi.LineRequest{Lines: uint32(len(pins)), EventBufferSize: 256, Config: uapi.LineConfig{Flags: flags}}
	copy(request.Consumer[:], consumer)
	if pins[0].Active == Low {
		request.Config.Flags |= uapi.LineFlagActiveLow
	}
	var c *chip
	for i, pin := range pins {
		at, err := b.find(pin)
		if err == nil {
			err = at.free()
		}
		if err == nil && c != nil && c != at.chip {
			err = fmt.Errorf("it must be on the same chip as %v", pins[0])
		}
		if err != nil {
			return nil, fmt.Errorf("%v: %w", pin, err)
		}
		c, request.Offsets[i] = at.chip, uint32(at.offset)
	}
	switch err := uapi.GetLine(c.file.Fd(), &request); {
	case flags&uapi.LineFlagEdgeMask != 0 && (errors.Is(err, unix.ENXIO) || errors.Is(err, unix.ENODEV)):
		return nil, fmt.Errorf("%v: %w", pins[0], errNoEdges)
	case err != nil:
		return nil, fmt.Errorf("%v: the kernel refused it (%w); %s", pins[0], err, cmp.Or(advice(c.label), "see in `dmesg` whether the pin is set aside for SPI, I2C or a UART"))
	}
	if err := unix.SetNonblock(int(request.Fd), true); err != nil {
		return nil, errors.Join(err, unix.Close(int(request.Fd)))
	}
	file := os.NewFile(uintptr(request.Fd), pins[0].String())
	// A file that took no deadline would make its reader spin.
	if err := file.SetReadDeadline(time.Time{}); err != nil {
		return nil, errors.Join(fmt.Errorf("%v: %w", pins[0], err), file.Close())
	}
	return &claim{pins[0], c.label, request.Offsets[:len(pins)], file}, nil
}

func (p place) free() error {
	info, err := uapi.GetLineInfo(p.chip.file.Fd(), p.offset)
	switch holder := uapi.BytesToString(info.Consumer[:]); {
	case err != nil || !info.Flags.IsUsed():
		return err
	case holder == consumer:
		return fmt.Errorf("%w by Lintel; stop the one that is running, or see that the settings name the line only once", ErrBusy)
	default:
		return fmt.Errorf("%w by %q; stop that program, switch off that overlay, or choose another line", ErrBusy, cmp.Or(holder, "kernel"))
	}
}

// advice is what is known to go wrong on a chip with no error from the kernel.
func advice(label string) string {
	if strings.HasPrefix(label, "tegra") {
		return "on a Jetson a pin does nothing, and has no bias, until its pinmux is set: make it a GPIO with jetson-io.py or a device tree overlay, then reboot"
	}
	return ""
}

// Advice says what to look at if the pin does nothing. On most boards it is empty.
func (c *claim) Advice() string { return advice(c.label) }

// control calls the kernel, and fails once the claim is closed.
func (c *claim) control(call func(fd uintptr) error) error {
	raw, err := c.file.SyscallConn()
	if err == nil {
		if closed := raw.Control(func(fd uintptr) { err = call(fd) }); closed != nil {
			err = os.ErrClosed
		}
	}
	if err != nil {
		return fmt.Errorf("%v: %w", c.pin, err)
	}
	return nil
}
