package netcam

import (
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"lintel/capture/wire"
)

const (
	// maxBacklog is how long a frame may wait for the decoder. A frame's time is
	// that of its decoding, so one that waited longer would pass for new.
	maxBacklog = 400 * time.Millisecond
	// keyPatience is how long a decoder may take to start or stand still, and frames be skipped for want of a key frame.
	keyPatience = 2500 * time.Millisecond
)

var errBacklog = &wire.Fault{Cause: "decoding cannot keep up with the camera; use its sub-stream, or fewer frames a second", Codec: true}

// backlog keeps a slow decoder from falling behind. Each frame builds on the one
// before, so it skips from a frame that is late to the next key frame that is not.
type backlog struct {
	began, skippingSince time.Time
	// stamp is the current frame's, and late whether its first packet was.
	stamp uint32
	late  bool
	// skipped counts whole frames.
	skipped atomic.Int64
}

// admit reports whether a packet is to be decoded. key marks the start of a key frame.
func (b *backlog) admit(now, arrived time.Time, stamp uint32, key bool) (bool, error) {
	if b.began.IsZero() {
		b.began, b.stamp = now, stamp
	}
	if stamp != b.stamp {
		if !b.skippingSince.IsZero() {
			b.skipped.Add(1)
		}
		b.stamp, b.late = stamp, now.Sub(arrived) > maxBacklog && now.Sub(b.began) > keyPatience
	}
	switch {
	case now.Sub(arrived) > keyPatience:
		return false, errBacklog
	case key && !b.late:
		b.skippingSince = time.Time{}
	case b.skippingSince.IsZero() && b.late:
		b.skippingSince = now
	case !b.skippingSince.IsZero() && now.Sub(b.skippingSince) > keyPatience:
		return false, errBacklog
	}
	return b.skippingSince.IsZero(), nil
}

// ShortPipe carries what Relay writes to a decoder. It holds two writes at most and
// never joins them, so that frames wait in Relay's queue, where their age is known.
func ShortPipe() (reader, writer *os.File, err error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_DIRECT|unix.O_CLOEXEC); err != nil {
		return nil, nil, err
	}
	_, _ = unix.FcntlInt(uintptr(ends[1]), unix.F_SETPIPE_SZ, 2*os.Getpagesize()) // else it holds 16
	return os.NewFile(uintptr(ends[0]), "packets"), os.NewFile(uintptr(ends[1]), "packets"), nil
}
