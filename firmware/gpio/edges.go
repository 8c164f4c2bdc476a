package gpio

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/warthog618/go-gpiocdev/uapi"
	"golang.org/x/sys/unix"
)

// ErrQuiet means that no edge came in time, and that none is waiting.
var ErrQuiet = errors.New("no edge")

// Edge is a line becoming active or idle.
type Edge struct {
	// Line counts the pins as they were given, from 0.
	Line   int
	Active bool
	// At is when the kernel saw it, however late it is read.
	At time.Time
	// AfterLoss is set if the kernel had to drop edges before this one.
	AfterLoss bool
}

// Edges is lines whose edges the kernel keeps until they are read.
type Edges struct {
	*claim
	// The kernel's clock showed uptime at the moment of opened.
	opened time.Time
	uptime time.Duration
	last   uint32
}

// OpenPulses claims pins of one chip and polarity, and reports only where a pulse
// begins: to tell two edges apart the kernel reads the pin, too late for a short pulse.
func OpenPulses(bias Bias, pins ...Pin) (*Edges, error) {
	return openEdges(uapi.LineFlagEdgeRising, bias, pins...)
}

func openEdges(edges uapi.LineFlag, bias Bias, pins ...Pin) (*Edges, error) {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &now); err != nil {
		return nil, err
	}
	opened := time.Now()
	c, err := claimLines(uapi.LineFlagInput|edges|biasFlags[bias], pins...)
	if err != nil {
		return nil, err
	}
	return &Edges{claim: c, opened: opened, uptime: time.Duration(now.Nano())}, nil
}

// Next returns the oldest edge, or ErrQuiet at the deadline. A zero deadline never comes.
func (e *Edges) Next(deadline time.Time) (Edge, error) {
	e.await(deadline)
	// A process that was held up finds its deadline past with edges still unread, so it always reads.
	var event uapi.LineEvent
	err := e.control(func(fd uintptr) error {
		record := make([]byte, binary.Size(event))
		n, err := unix.Read(int(fd), record)
		if err == nil {
			_, err = binary.Decode(record[:n], binary.NativeEndian, &event)
		}
		return err
	})
	if errors.Is(err, unix.EAGAIN) {
		return Edge{}, ErrQuiet
	} else if err != nil {
		return Edge{}, err
	}
	edge := Edge{
		Line:      slices.Index(e.offsets, event.Offset),
		Active:    event.ID == uapi.LineEventRisingEdge,
		At:        e.opened.Add(time.Duration(event.Timestamp) - e.uptime),
		AfterLoss: event.Seqno > e.last+1,
	}
	e.last = max(e.last, event.Seqno)
	return edge, nil
}

// await returns when there is something to read. Any failure shows in that read.
func (e *Edges) await(deadline time.Time) {
	if raw, err := e.file.SyscallConn(); err == nil && e.file.SetReadDeadline(deadline) == nil {
		_ = raw.Read(func(fd uintptr) bool {
			for {
				if ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0); !errors.Is(err, unix.EINTR) {
					return ready != 0
				}
			}
		})
	}
}

// Close gives the lines up, and ends a waiting Next. It may be called again.
func (e *Edges) Close() error {
	if err := e.file.Close(); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}
