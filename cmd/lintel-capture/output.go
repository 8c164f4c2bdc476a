//go:build cgo && customenv

package main

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"sync"

	"gocv.io/x/gocv"
	"golang.org/x/sys/unix"

	"lintel/capture/pages"
	"lintel/capture/wire"
)

// output puts frames in the daemon's slots and reports them.
type output struct {
	orders  io.ByteReader
	reports *os.File
	preview *preview
	scratch [wire.ReportSize]byte
	slots   map[byte]*slot
	// lent is the slot to fill next, if the daemon has named it yet.
	lent *slot

	turn wire.Turn
	// unturned holds a frame on its way to being turned.
	unturned gocv.Mat
	// hardware is set if the board decodes.
	hardware bool
	// skipped counts the frames that were left undecoded since it was last called.
	skipped func() int
}

// slot is shared memory, and a matrix that lies in it once a frame's size is known.
type slot struct {
	pix           []byte
	mat           gocv.Mat
	width, height int
}

func newOutput(orders io.ByteReader, job wire.Job) *output {
	return &output{
		orders: orders, preview: newPreview(job), reports: os.NewFile(wire.ReportsFD, "reports"), slots: map[byte]*slot{},
		turn: job.Turn, unturned: gocv.NewMat(), skipped: func() int { return 0 },
	}
}

// fill waits for a slot and has read put a frame in it. It returns io.EOF if read has none.
func (o *output) fill(read reader) error {
	if err := o.borrow(); err != nil {
		return err
	}
	s := o.lent
	if !turned(read, o.turn, &o.unturned)(&s.mat) || s.mat.Empty() {
		s.width = 0 // OpenCV has let go of the shared memory
		return io.EOF
	}
	if s.mat.Type() != gocv.MatTypeCV8UC3 {
		return &wire.Fault{Cause: "the frames are not 8-bit colour; end the pipeline with video/x-raw,format=BGR"}
	}
	if s.mat.Cols() == s.width && s.mat.Rows() == s.height {
		return nil
	}
	return s.adopt()
}

// adopt moves a frame of a new size, for which OpenCV made its own buffer,
// into shared memory. Later frames of that size are written straight there.
func (s *slot) adopt() error {
	s.width, s.height = s.mat.Cols(), s.mat.Rows()
	if err := wire.CheckSize(s.width, s.height); err != nil {
		return err
	}
	shared, err := gocv.NewMatFromBytes(s.height, s.width, gocv.MatTypeCV8UC3, s.pix)
	if err != nil {
		return err
	}
	private := s.mat
	private.CopyTo(&shared)
	s.mat = shared
	return private.Close()
}

func (o *output) borrow() error {
	if o.lent != nil {
		return nil
	}
	number, err := o.orders.ReadByte()
	if err != nil {
		return errors.New("lintel has gone")
	}
	if o.slots[number] == nil {
		pix, err := unix.Mmap(wire.FirstSlotFD+int(number), 0, wire.SlotSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		if err != nil {
			return err
		}
		o.slots[number] = &slot{pix: pix, mat: gocv.NewMat()}
	}
	o.lent = o.slots[number]
	return nil
}

// By the first frame, every library has been loaded.
var shedOnce = sync.OnceFunc(pages.Shed)

// send gives the filled slot back.
func (o *output) send(report wire.Report) error {
	report.Width, report.Height, report.Hardware = o.lent.width, o.lent.height, o.hardware
	err := report.Write(o.reports, &o.scratch)
	// The daemon only reads a slot, so the copy can wait until it has the frame.
	o.preview.offer(o.lent, report.Time)
	o.lent = nil
	shedOnce()
	return err
}

// stream sends live frames until read has no more, and then returns ended.
func (o *output) stream(read reader, ended func() error) error {
	for {
		err := o.fill(read)
		if errors.Is(err, io.EOF) {
			return ended()
		}
		if err != nil {
			return err
		}
		if err := o.send(wire.Report{Time: wire.Now(), Skipped: o.skipped()}); err != nil {
			return err
		}
	}
}

// finish tells the daemon that the frames have ended and why, if it still listens.
func (o *output) finish(err error) {
	if (wire.Report{}).Write(o.reports, &o.scratch) != nil || err == nil {
		return
	}
	fault, ok := errors.AsType[*wire.Fault](err)
	if !ok {
		fault = &wire.Fault{Cause: "decoding failed", Detail: err.Error()}
	}
	_ = gob.NewEncoder(o.reports).Encode(fault)
}
