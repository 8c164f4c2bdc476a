// Package wire is what the daemon and lintel-capture say to each other.
//
// The daemon sends a Job, and then lends slots of shared memory, one byte for
// each. The child fills the slots in that order and answers each with a
// Report. A slot belongs to one side at a time, so no frame is ever torn.
// Over a socket of its own, the daemon sends Wishes and the child Pictures.
package wire

import (
	"encoding/binary"
	"fmt"
	"io"
	"time"

	"golang.org/x/sys/unix"
)

// Version changes whenever the two programs stop understanding each other.
const Version = 3

// The child's descriptors. Jobs and slots arrive on its standard input;
// standard output is left to the libraries, which print as they please.
const (
	ReportsFD   = 3
	FirstSlotFD = 4
)

// MaxPixels is the largest frame, in any shape. A slot has room for one, and
// costs memory only for the pages that frames touch.
const (
	MaxPixels = 4096 * 4096
	SlotSize  = 3 * MaxPixels
)

// Kind is a sort of source.
type Kind string

// The sorts of source.
const (
	Clip     Kind = "clip" // a file, once, as fast as it is taken
	Loop     Kind = "loop" // a file, for ever, at its own pace
	Device   Kind = "device"
	RTSP     Kind = "rtsp"
	HTTP     Kind = "http"
	Pipeline Kind = "pipeline"
	CSI      Kind = "csi" // a pipeline of Lintel's own, which holds no secret
)

// Job tells the child what to read. It holds secrets in the clear.
type Job struct {
	Version int
	Kind    Kind
	// Target is a path, a pipeline, or a URL without its credentials.
	Target string
	// Logins are tried in turn.
	Logins []Login
	// Fingerprint is the SHA-256 of the one certificate to trust, in hex.
	Fingerprint string
	// PreviewFD is the child's socket for Wishes and Pictures, if it has one.
	PreviewFD int
	Turn      Turn
	Hardware  Hardware
}

// Turn sets a camera's picture upright: it is rotated, and then mirrored.
type Turn struct {
	// Rotate is clockwise: 0, 90, 180 or 270 degrees.
	Rotate int
	// Mirror swaps left and right.
	Mirror bool
}

// Validate refuses any other angle.
func (t Turn) Validate() error {
	if t.Rotate < 0 || t.Rotate > 270 || t.Rotate%90 != 0 {
		return fmt.Errorf("a picture cannot be rotated by %d degrees; give 0, 90, 180 or 270, clockwise", t.Rotate)
	}
	return nil
}

// Hardware holds the GStreamer elements of a board's codecs. Software does the work of any that is empty or missing.
type Hardware struct {
	// H264 and H265 decode.
	H264, H265 string
	// Encoder makes H.264 of I420.
	Encoder string
}

// Login is a user's name and password.
type Login struct{ User, Password string }

// Report announces a frame. One without a width ends the stream; a Fault
// follows it unless a clip came to its end.
type Report struct {
	Width, Height int
	// Time is a clip's own timestamp, or Now for anything live.
	Time time.Duration
	// Total estimates the frames of a clip.
	Total int
	// Skipped counts the frames before this one that there was no time to decode.
	Skipped int
	// Hardware is set if the board's decoder made the frame.
	Hardware bool
}

// ReportSize is the length of an encoded Report.
const ReportSize = 25

// Write sends the report in one piece, through the caller's scratch buffer.
func (r Report) Write(w io.Writer, scratch *[ReportSize]byte) error {
	binary.LittleEndian.PutUint32(scratch[0:], uint32(r.Width))
	binary.LittleEndian.PutUint32(scratch[4:], uint32(r.Height))
	binary.LittleEndian.PutUint32(scratch[8:], uint32(r.Total))
	binary.LittleEndian.PutUint64(scratch[12:], uint64(r.Time))
	binary.LittleEndian.PutUint32(scratch[21:], uint32(r.Skipped))
	if scratch[20] = 0; r.Hardware {
		scratch[20] = 1
	}
	_, err := w.Write(scratch[:])
	return err
}

// ReadReport receives a report through the caller's scratch buffer.
func ReadReport(r io.Reader, scratch *[ReportSize]byte) (Report, error) {
	if _, err := io.ReadFull(r, scratch[:]); err != nil {
		return Report{}, err
	}
	return Report{
		Width:    int(binary.LittleEndian.Uint32(scratch[0:])),
		Height:   int(binary.LittleEndian.Uint32(scratch[4:])),
		Total:    int(binary.LittleEndian.Uint32(scratch[8:])),
		Time:     time.Duration(binary.LittleEndian.Uint64(scratch[12:])),
		Skipped:  int(binary.LittleEndian.Uint32(scratch[21:])),
		Hardware: scratch[20] == 1,
	}, nil
}

// Now reads the monotonic clock that all processes share.
func Now() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // fails only for an unknown clock
	return time.Duration(now.Nano())
}

// Clock turns a reading of Now into a time.
func Clock(reading time.Duration) time.Time { return time.Now().Add(reading - Now()) }

// CheckSize refuses a frame that no slot can hold.
func CheckSize(width, height int) error {
	if width > 0 && height > MaxPixels/width {
		return &Fault{Cause: fmt.Sprintf("frames of %dx%d are past the limit of 4096x4096 pixels in all; use a smaller stream", width, height)}
	}
	return nil
}

// Step is a stage on the way to a camera's first frame.
type Step string

// The steps, in their order.
const (
	Address Step = "address"
	Connect Step = "connect"
	SignIn  Step = "sign-in"
	Stream  Step = "stream"
	Decode  Step = "decode"
)

// Fault says why frames stopped.
type Fault struct {
	// Step is what failed, if it came before decoding.
	Step Step
	// Cause is in Lintel's words, and holds no secret.
	Cause string
	// Detail is in a library's words, and must be scrubbed before it is shown.
	Detail string
	// Codec is set if a decoder or an encoder may be to blame, so that another might do better.
	Codec bool
}

func (f *Fault) Error() string {
	if f.Detail == "" {
		return f.Cause
	}
	return f.Cause + " (" + f.Detail + ")"
}
