// Package gpiotest stands in for the kernel's GPIO character device. A program
// that it starts finds /dev/gpiochip0 and makes its real ioctls, and seccomp
// hands those to the test. It needs no privilege, and no change to the program.
package gpiotest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// Chip describes a chip.
type Chip struct {
	Label string
	// Lines holds the name at each offset.
	Lines []string
	// Taken gives the driver that holds a line, by the line's name.
	Taken map[string]string
	// NoEdges is a port expander without an interrupt. Forbidden is a device that may not be opened.
	NoEdges, Forbidden bool
}

// Pi5 is the header of a Raspberry Pi 5: GPIO0 to GPIO27.
func Pi5() Chip {
	c := Chip{Label: "pinctrl-rp1"}
	for offset := range 28 {
		c.Lines = append(c.Lines, fmt.Sprint("GPIO", offset))
	}
	return c
}

// Board is some chips. Its lines outlive the programs that use them.
type Board struct {
	tb      testing.TB
	dev     string
	stop    int
	serving sync.WaitGroup

	mu       sync.Mutex
	chips    []*chip
	requests []*request
}

type chip struct {
	Chip
	device os.FileInfo
	lines  []*Line
}

// New makes a board of the chips, or else a Pi5. Make it before the programs, so that it is cleaned up after them.
func New(tb testing.TB, chips ...Chip) *Board {
	if len(chips) == 0 {
		chips = []Chip{Pi5()}
	}
	stop, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	require.NoError(tb, err)
	b := &Board{tb: tb, dev: tb.TempDir(), stop: stop}
	for number, described := range chips {
		path := filepath.Join(b.dev, fmt.Sprint("gpiochip", number))
		require.NoError(tb, os.WriteFile(path, nil, 0o600))
		c := &chip{Chip: described}
		c.device, err = os.Stat(path)
		require.NoError(tb, err)
		for offset, name := range c.Lines {
			c.lines = append(c.lines, &Line{board: b, name: name, offset: uint32(offset)})
		}
		b.chips = append(b.chips, c)
	}
	tb.Cleanup(func() {
		_, err := unix.Write(stop, []byte{1, 0, 0, 0, 0, 0, 0, 0})
		require.NoError(tb, err)
		b.serving.Wait()
		b.Unplug()
		unix.Close(stop)
	})
	return b
}

// Start is cmd.Start on this board.
func (b *Board) Start(cmd *exec.Cmd) (err error) {
	b.Do(func() { err = cmd.Start() })
	return err
}

// Run is cmd.Run on this board.
func (b *Board) Run(cmd *exec.Cmd) error {
	if err := b.Start(cmd); err != nil {
		return err
	}
	return cmd.Wait()
}

// Do calls f on this board, in the test's own process. Goroutines that f starts are not on it.
func (b *Board) Do(f func()) {
	done := make(chan struct{})
	go func() {
		// The trapped thread can do no other work. Nor may it end, even if f fails the
		// test: that would kill any child that it once started with Pdeathsig.
		defer func() { close(done); select {} }()
		defer func() {
			if fault := recover(); fault != nil {
				b.tb.Error("panic:", fault)
			}
		}()
		listener, err := trap()
		require.NoError(b.tb, err)
		b.serving.Go(func() { serve(listener, b.stop, b.answer) })
		f()
	}()
	<-done
}

// Line finds the first line of that name.
func (b *Board) Line(name string) *Line {
	for _, c := range b.chips {
		for _, l := range c.lines {
			if l.name == name {
				return l
			}
		}
	}
	panic("the board has no line " + name)
}

// Link gives the first chip a second device name.
func (b *Board) Link(name string) {
	require.NoError(b.tb, os.Symlink("gpiochip0", filepath.Join(b.dev, name)))
}

// Unplug takes every line from its holder, as when a USB adapter is pulled out.
func (b *Board) Unplug() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range b.requests {
		r.events.Close()
	}
	b.requests = nil
}
