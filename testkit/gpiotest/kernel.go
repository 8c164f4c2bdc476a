package gpiotest

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/warthog618/go-gpiocdev/uapi"
	"golang.org/x/sys/unix"
)

// The ioctls of linux/gpio.h, version 2, with the sizes of their arguments.
const (
	getChipInfo = 0x8044B401
	getLineInfo = 0xC100B405
	getLine     = 0xC250B407
	getValues   = 0xC010B40E
	setValues   = 0xC010B40F
)

// request is lines that a program has claimed. It holds a pipe's reading end, and gets its edges there.
type request struct {
	pipe     os.FileInfo
	events   *os.File
	consumer [32]byte
	flags    uapi.LineFlag
	lines    []*Line
	sequence uint32
}

func (r *request) alive() bool {
	state := []unix.PollFd{{Fd: int32(r.events.Fd())}}
	for {
		if _, err := unix.Poll(state, 0); err == nil {
			return state[0].Revents == 0 && state[0].Fd >= 0
		}
	}
}

// edge is what the kernel would queue for a line's new level: nothing, if that edge was not asked for.
func (r *request) edge(l *Line, high bool, at time.Time) []byte {
	id, wanted := uapi.LineEventFallingEdge, r.flags.IsFallingEdge()
	if high != r.flags.IsActiveLow() {
		id, wanted = uapi.LineEventRisingEdge, r.flags.IsRisingEdge()
	}
	if !wanted {
		return nil
	}
	r.sequence++
	event, _ := binary.Append(nil, binary.NativeEndian, uapi.LineEvent{Timestamp: uint64(at.Sub(boot)), ID: id, Offset: l.offset, Seqno: r.sequence})
	return event
}

// boot is when the kernel's monotonic clock began.
var boot = func() time.Time {
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &uptime)
	return time.Now().Add(-time.Duration(uptime.Nano()))
}()

func (b *Board) answer(c call) (int, error) {
	if c.number == unix.SYS_OPENAT {
		return b.open(c)
	}
	file, err := c.file()
	if err != nil {
		return 0, unix.EBADF
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.IndexFunc(b.chips, func(chip *chip) bool { return os.SameFile(chip.device, file) }); i >= 0 {
		return 0, b.chipIoctl(c, b.chips[i])
	}
	if i := slices.IndexFunc(b.requests, func(r *request) bool { return os.SameFile(r.pipe, file) }); i >= 0 {
		return 0, b.requests[i].ioctl(c)
	}
	return 0, unix.ENODEV
}

func (b *Board) open(c call) (int, error) {
	var text [32]byte
	_ = transfer(unix.ProcessVMReadv, c, c.arguments[0], &text)
	path := unix.ByteSliceToString(text[:])
	if path != "/dev" && !strings.HasPrefix(path, "/dev/gpiochip") {
		return 0, errNotOurs
	}
	if slices.ContainsFunc(b.chips, func(chip *chip) bool { return chip.Forbidden && chip.device.Name() == filepath.Base(path) }) {
		return 0, unix.EACCES
	}
	fd, err := unix.Open(b.dev+strings.TrimPrefix(path, "/dev"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	return c.hand(fd)
}

func (b *Board) chipIoctl(c call, chip *chip) error {
	switch uint32(c.arguments[0]) {
	case getChipInfo:
		return edit(c, c.arguments[1], func(info *uapi.ChipInfo) error {
			copy(info.Name[:], chip.device.Name())
			copy(info.Label[:], chip.Label)
			info.Lines = uint32(len(chip.lines))
			return nil
		})
	case getLineInfo:
		return edit(c, c.arguments[1], func(info *uapi.LineInfo) error {
			if int(info.Offset) >= len(chip.lines) {
				return unix.EINVAL
			}
			l := chip.lines[info.Offset]
			copy(info.Name[:], l.name)
			if copy(info.Consumer[:], chip.Taken[l.name]) > 0 {
				info.Flags = uapi.LineFlagUsed
			} else if l.held() {
				info.Consumer, info.Flags = l.holder.consumer, l.holder.flags|uapi.LineFlagUsed
			}
			return nil
		})
	case getLine:
		return edit(c, c.arguments[1], func(asked *uapi.LineRequest) error { return b.grant(c, chip, asked) })
	}
	return unix.EINVAL
}

func (b *Board) grant(c call, chip *chip, asked *uapi.LineRequest) error {
	r := &request{consumer: asked.Consumer, flags: asked.Config.Flags}
	for _, offset := range asked.Offsets[:asked.Lines] {
		if int(offset) >= len(chip.lines) {
			return unix.EINVAL
		}
		l := chip.lines[offset]
		if l.held() || chip.Taken[l.name] != "" || slices.Contains(r.lines, l) {
			return unix.EBUSY
		}
		r.lines = append(r.lines, l)
	}
	if asked.Config.NumAttrs > 0 {
		b.tb.Error("the GPIO stand-in knows no line attributes")
	}
	if chip.NoEdges && r.flags&uapi.LineFlagEdgeMask != 0 {
		return unix.ENXIO
	}
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return err
	}
	r.events = os.NewFile(uintptr(ends[1]), "events")
	r.pipe, _ = r.events.Stat()
	b.requests = append(b.requests, r)
	for _, l := range r.lines {
		if l.holder = r; r.flags.IsOutput() {
			l.record(r.flags.IsActiveLow())
		} else if !l.driven {
			l.high = r.flags.IsBiasPullUp()
		}
	}
	fd, err := c.hand(ends[0])
	asked.Fd = int32(fd)
	return err
}

func (r *request) ioctl(c call) error {
	operation := uint32(c.arguments[0])
	return edit(c, c.arguments[1], func(values *uapi.LineValues) error {
		for i, l := range r.lines {
			switch {
			case values.Mask.Get(i) == 0:
			case operation == getValues && l.high != r.flags.IsActiveLow():
				values.Bits = values.Bits.Set(i, 1)
			case operation == getValues:
				values.Bits = values.Bits.Set(i, 0)
			case operation == setValues && r.flags.IsOutput():
				l.record((values.Get(i) == 1) != r.flags.IsActiveLow())
			default:
				return unix.EPERM
			}
		}
		return nil
	})
}
