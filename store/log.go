package store

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"lintel/store/durable"
)

// The log is a snapshot (a tally, every record, the tally again), and then each
// later change (its records, and its tally). Each of those is a frame: the magic,
// a length, a tag, the change's number, and its content. The tag holds only at the frame's
// own offset. So damage costs only the frames that it touches.
const (
	logFile     = "people.log"
	frameMagic  = "\x89LNT"
	frameHeader = len(frameMagic) + 4
	// maxFrame is far above any record, and bounds what a damaged length can cost.
	maxFrame = 16 << 20
	// logReserve is room kept after the end, so that a full disk still takes a suspension.
	logReserve = 256 << 10
)

// frame holds a record or a tally.
type frame struct {
	change uint64
	record
	tally *tally
}

// logged is the size of r's frame.
func (r record) logged() int64 {
	return int64(frameHeader + tagSize + 8 + 1 + 2 + len(r.bucket) + len(r.key) + len(r.value))
}

var tallyFrameSize = record{value: make([]byte, tallySize)}.logged()

// frameWriter leaves its errors to Flush.
type frameWriter struct {
	*bufio.Writer
	signer signer
	body   []byte
	// end is the offset of the next frame.
	end int64
}

func newFrameWriter(file io.WriterAt, offset int64, key []byte) *frameWriter {
	return &frameWriter{Writer: bufio.NewWriterSize(io.NewOffsetWriter(file, offset), 64<<10), signer: newSigner(key), end: offset}
}

func (w *frameWriter) record(change uint64, r record) {
	b := append(binary.BigEndian.AppendUint64(w.body[:0], change), byte(len(r.bucket)))
	b = append(binary.BigEndian.AppendUint16(b, uint16(len(r.key))), r.bucket...)
	w.body = append(append(b, r.key...), r.value...)
	_, _ = w.Write(binary.BigEndian.AppendUint32([]byte(frameMagic), uint32(tagSize+len(w.body))))
	_, _ = w.Write(w.signer.tag(number(uint64(w.end)), w.body))
	_, _ = w.Write(w.body)
	w.end += r.logged()
}

// tally is written as a record of no bucket.
func (w *frameWriter) tally(t *tally) { w.record(t.Change, record{value: t.encode()}) }

// readFrames gives see each whole frame between two offsets, which it must not
// keep, and reports whether there was nothing else.
func readFrames(file io.ReaderAt, from, to int64, key []byte, see func(frame) error) (whole bool, err error) {
	window, s := &window{file: file, end: to}, newSigner(key)
	for whole = true; from < to; {
		body := window.frameAt(from, s)
		if body == nil {
			whole, from = false, window.nextMagic(from+1)
			continue
		}
		from += int64(frameHeader + tagSize + len(body))
		// The tag vouches for the layout.
		f, names := frame{change: binary.BigEndian.Uint64(body)}, body[11:]
		bucketSize, keySize := int(body[8]), int(binary.BigEndian.Uint16(body[9:]))
		f.bucket, f.key = string(names[:bucketSize]), names[bucketSize:][:keySize]
		if value := names[bucketSize+keySize:]; bucketSize == 0 {
			f.tally, err = decodeTally(value)
		} else if len(value) > 0 {
			f.value = value
		}
		if err == nil {
			err = see(f)
		}
		if err != nil {
			return false, err
		}
	}
	return whole, nil
}

// window reads a file that may have bad sectors, mostly forwards.
type window struct {
	file      io.ReaderAt
	from, end int64
	data      []byte
}

const windowSize = 256 << 10

// at gives size bytes or more, or fewer if the file ends. What cannot be read comes as zeros.
func (w *window) at(offset int64, size int) []byte {
	if offset < w.from || min(offset+int64(size), w.end) > w.from+int64(len(w.data)) {
		w.from, w.data = offset, append(w.data[:0], make([]byte, min(int64(max(size, windowSize)), w.end-offset))...)
		for done := 0; done < len(w.data); done += 512 {
			n, err := w.file.ReadAt(w.data[done:], offset+int64(done))
			if done += n; errors.Is(err, io.EOF) {
				break
			}
		}
	}
	return w.data[offset-w.from:]
}

func (w *window) frameAt(offset int64, s signer) []byte {
	header := w.at(offset, frameHeader)
	if len(header) < frameHeader || string(header[:len(frameMagic)]) != frameMagic {
		return nil
	}
	size := frameHeader + int(binary.BigEndian.Uint32(header[len(frameMagic):]))
	if size > maxFrame || offset+int64(size) > w.end {
		return nil
	}
	body, _ := s.open(number(uint64(offset)), w.at(offset, size)[frameHeader:size])
	return body
}

func (w *window) nextMagic(offset int64) int64 {
	for offset+int64(frameHeader) <= w.end {
		data := w.at(offset, frameHeader)
		if i := bytes.Index(data, []byte(frameMagic)); i >= 0 {
			return offset + int64(i)
		}
		offset += int64(len(data) - len(frameMagic) + 1)
	}
	return w.end
}

// changeLog is a log that ends with the database's last change.
type changeLog struct {
	path  string
	key   []byte
	end   int64
	stamp durable.Stamp
}

// tallyBefore gives the tally that ends at that offset, or nil.
func (l *changeLog) tallyBefore(end int64) (t *tally, err error) {
	if end >= tallyFrameSize {
		_, err = l.read(end-tallyFrameSize, end, func(f frame) error { t = f.tally; return nil })
	}
	return t, err
}

// read is readFrames. A log that is not there holds none.
func (l *changeLog) read(from, to int64, see func(frame) error) (whole bool, err error) {
	file, err := os.Open(l.path)
	if err != nil {
		return false, unlessAbsent(err)
	}
	defer file.Close()
	return readFrames(file, from, to, l.key, see)
}

// append puts a change on the disk. If it fails, call cut.
func (l *changeLog) append(records []record, t *tally) error {
	return l.change(func(file *os.File) error {
		w := newFrameWriter(file, l.end, l.key)
		for _, r := range records {
			w.record(t.Change, r)
		}
		w.tally(t)
		l.end = w.end
		return w.Flush()
	})
}

// cut takes back what lies after end.
func (l *changeLog) cut(end int64) error {
	l.end = end
	return l.change(func(file *os.File) error { return file.Truncate(end) })
}

func (l *changeLog) sync() error { return l.change(func(*os.File) error { return nil }) }

func (l *changeLog) change(do func(*os.File) error) error {
	file, err := os.OpenFile(l.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err = do(file); err == nil {
		// It is taken a whole reserve at a time, and if there is no room it is gone without.
		_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, l.end, 2*logReserve-l.end%logReserve)
		err = file.Sync()
	}
	l.stamp = durable.StampOf(l.path)
	return errors.Join(err, file.Close())
}
