package capture

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"lintel/capture/wire"
	"lintel/face"
)

// slot is shared memory for one frame. It outlives the children that fill it.
type slot struct {
	file *os.File
	pix  []byte
}

func newSlots(count int) ([]*slot, error) {
	var slots []*slot
	for range count {
		s := new(slot)
		slots = append(slots, s)
		if err := s.allocate(); err != nil {
			freeSlots(slots)
			return nil, fmt.Errorf("share memory for frames: %w", err)
		}
	}
	return slots, nil
}

func freeSlots(slots []*slot) {
	for _, s := range slots {
		s.free()
	}
}

func (s *slot) allocate() error {
	fd, err := unix.MemfdCreate("lintel-frame", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return err
	}
	s.file = os.NewFile(uintptr(fd), "frame")
	if err := s.file.Truncate(wire.SlotSize); err != nil {
		return err
	}
	// A child that shrank the file would crash the daemon.
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK); err != nil {
		return err
	}
	s.pix, err = unix.Mmap(fd, 0, wire.SlotSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return err
}

func (s *slot) image(report wire.Report) face.Image {
	size := 3 * report.Width * report.Height
	return face.Image{Width: report.Width, Height: report.Height, Pix: s.pix[:size:size]}
}

// free may be called more than once.
func (s *slot) free() {
	_ = s.file.Close()
	_ = unix.Munmap(s.pix)
	s.pix = nil
}
