package osdptest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A Meddler is given what one end sends, and returns what each end hears.
type Meddler func(sent []byte, byPanel bool) (toReader, toPanel []byte)

// Faithful is the Meddler of a sound bus.
func Faithful(sent []byte, byPanel bool) (toReader, toPanel []byte) {
	if byPanel {
		return sent, nil
	}
	return nil, sent
}

// Bus stands for an RS-485 adapter and its wires.
type Bus struct {
	// Port is the adapter's path, which stays the same when it is plugged in again.
	Port string

	tb        testing.TB
	panelEnds []*os.File
	toPanel   *os.File
	relays    sync.WaitGroup

	mu            sync.Mutex
	master, slave *os.File
	meddle        Meddler
	traffic       []byte
}

// NewBus returns a sound bus, plugged in.
func NewBus(tb testing.TB) *Bus {
	panelIn, toPanel, err := os.Pipe()
	require.NoError(tb, err)
	fromPanel, panelOut, err := os.Pipe()
	require.NoError(tb, err)
	b := &Bus{Port: filepath.Join(tb.TempDir(), "ttyUSB0"), tb: tb, panelEnds: []*os.File{panelIn, panelOut}, toPanel: toPanel, meddle: Faithful}
	b.Plug()
	b.relays.Go(func() { b.relay(fromPanel, true) })
	tb.Cleanup(func() {
		for _, file := range []*os.File{panelIn, toPanel, fromPanel, panelOut} {
			file.Close()
		}
		b.Unplug()
		b.relays.Wait()
	})
	return b
}

// Plug makes the port appear.
func (b *Bus) Plug() {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	require.NoError(b.tb, err)
	require.NoError(b.tb, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	// All flags off is a raw line, which does not echo before a reader has opened it.
	require.NoError(b.tb, unix.IoctlSetTermios(fd, unix.TCSETS, &unix.Termios{Cflag: unix.CS8 | unix.CREAD}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	require.NoError(b.tb, err)
	// While this end is open, the other outlives each reader.
	slave, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(b.tb, err)
	require.NoError(b.tb, os.Symlink(slave.Name(), b.Port))

	master := os.NewFile(uintptr(fd), "ptmx")
	b.mu.Lock()
	defer b.mu.Unlock()
	b.master, b.slave = master, slave
	b.relays.Go(func() { b.relay(master, false) })
}

// Unplug makes the port fail and vanish.
func (b *Bus) Unplug() {
	b.mu.Lock()
	defer b.mu.Unlock()
	os.Remove(b.Port)
	b.master.Close()
	b.slave.Close()
}

// Meddle changes how the wires behave.
func (b *Bus) Meddle(m Meddler) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.meddle = m
}

// Traffic is all that either end has sent.
func (b *Bus) Traffic() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return bytes.Clone(b.traffic)
}

// RunsAt reports whether the port is set to a speed, such as unix.B9600.
func (b *Bus) RunsAt(speed uint32) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	settings, err := unix.IoctlGetTermios(int(b.slave.Fd()), unix.TCGETS)
	return err == nil && settings.Cflag&unix.CBAUD == speed
}

func (b *Bus) relay(from *os.File, byPanel bool) {
	chunk := make([]byte, 4096)
	for {
		n, err := from.Read(chunk)
		if err != nil {
			return
		}
		b.mu.Lock()
		b.traffic = append(b.traffic, chunk[:n]...)
		toReader, toPanel := b.meddle(chunk[:n], byPanel)
		// What is sent to an end that has gone is lost, as on a wire.
		_, _ = b.master.Write(toReader)
		_, _ = b.toPanel.Write(toPanel)
		b.mu.Unlock()
	}
}
