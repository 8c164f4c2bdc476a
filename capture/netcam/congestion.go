package netcam

import (
	"bufio"
	"io"
	"regexp"
	"slices"
	"time"
)

const (
	// heldBack is how much of a picture's end a camera may keep in its buffer until the next picture.
	heldBack = 4 << 10
	// A link counts as full once carrying pictures takes all but this part of its time.
	spareShare = 4
	// clockDrift is the part of the time by which a camera's clock may run slow.
	clockDrift = 1000
	// maxMarks bounds what a stream of tiny pieces can have remembered.
	maxMarks = 1 << 14
)

// passage is how one picture came.
type passage struct {
	arrived time.Time
	// took is how long the link was busy with it.
	took time.Duration
	// stamp is the camera's time for it, or 0.
	stamp time.Duration
}

// congestion notices a link that is steadily too slow for an MJPEG stream.
// Pictures then queue in the camera's socket, and come at an even pace, ever older.
type congestion struct {
	last   passage
	behind time.Duration
}

// mayBeLate goes by the camera's stamps. Without them, all that can be known is
// that a queue is no older than the time for which the link has been full.
func (c *congestion) mayBeLate(p passage) bool {
	last := c.last
	if c.last = p; last.arrived.IsZero() {
		return false
	}
	period := p.arrived.Sub(last.arrived)
	lost := period - spareShare*max(0, period-p.took)
	if last.stamp > 0 && p.stamp > last.stamp {
		lost = period - period/clockDrift - (p.stamp - last.stamp)
	}
	c.behind = max(0, c.behind+lost)
	return c.behind > maxLateness
}

// stampHeader is that of ESP32 cameras, mjpg-streamer and uStreamer, in seconds.
var stampHeader = regexp.MustCompile(`(?i)X-Timestamp: *(\d+\.\d+)`)

// meter reads pictures, and knows when each of their bytes came.
type meter struct {
	source   io.Reader
	buffered *bufio.Reader
	total    int64
	marks    []mark
}

// mark says that the bytes before end had come by then.
type mark struct {
	end int64
	at  time.Time
}

func newMeter(source io.Reader) *meter {
	m := &meter{source: source}
	m.buffered = bufio.NewReaderSize(m, 64<<10)
	return m
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	m.total += int64(n)
	m.marks = append(m.marks[:min(len(m.marks), maxMarks)], mark{m.total, time.Now()})
	return n, err
}

func (m *meter) nextPicture(buffer []byte) ([]byte, passage, error) {
	var p passage
	if headers, err := m.buffered.ReadSlice(0xff); err == nil {
		if found := stampHeader.FindSubmatch(headers); found != nil {
			p.stamp, _ = time.ParseDuration(string(found[1]) + "s") // one out of range is none
		}
		_ = m.buffered.UnreadByte() // one has just been read
	}
	picture, err := nextJPEG(m.buffered, buffer)
	if err != nil {
		return nil, p, err
	}
	size := int64(len(picture))
	start, timed := m.total-int64(m.buffered.Buffered())-size, max(size/2, size-heldBack)
	first, last := m.markOf(start), m.markOf(start+timed)
	p.arrived, p.took = time.Now(), last.at.Sub(first.at)*time.Duration(size)/time.Duration(max(1, last.end-first.end))
	return picture, p, nil
}

// markOf returns that of the piece in which a byte came, and forgets those before it.
func (m *meter) markOf(offset int64) mark {
	m.marks = slices.Delete(m.marks, 0, slices.IndexFunc(m.marks, func(k mark) bool { return k.end > offset }))
	return m.marks[0]
}
