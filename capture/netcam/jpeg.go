package netcam

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"lintel/capture/wire"
)

// maxJPEG bounds a picture, and the search for one.
const maxJPEG = 16 << 20

// JPEG's markers, each of which follows a byte 0xff.
const (
	firstFrameHeader = 0xc0
	lastFrameHeader  = 0xc3
	firstRestart     = 0xd0
	lastRestart      = 0xd7
	startOfImage     = 0xd8
	endOfImage       = 0xd9
)

var errNoJPEG = &wire.Fault{Cause: "the stream holds no JPEG picture of at most 16 MB; use the address of the camera's MJPEG stream"}

// nextJPEG reads the next picture into buffer. It follows JPEG's own markers,
// since cameras get multipart boundaries and lengths wrong, and to wait for a
// boundary would hold each picture back until the next began.
func nextJPEG(r *bufio.Reader, buffer []byte) ([]byte, error) {
	buffer = buffer[:0]
	for started := false; len(buffer) <= maxJPEG; {
		chunk, err := r.ReadSlice(0xff)
		buffer = append(buffer, chunk...)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil {
			return nil, err
		}
		ahead, err := r.Peek(1)
		if err != nil {
			return nil, err
		}
		switch marker := ahead[0]; {
		case marker == startOfImage:
			buffer, started = append(buffer[:0], 0xff), true
		case !started, marker < firstFrameHeader, marker == 0xff, marker >= firstRestart && marker <= lastRestart:
		case marker == endOfImage:
			_, err := r.Discard(1)
			return append(buffer, marker), err
		default:
			if buffer, err = appendSegment(buffer, r); err != nil {
				return nil, err
			}
		}
	}
	return nil, errNoJPEG
}

// appendSegment copies a segment whole, as it may hold a thumbnail's markers.
func appendSegment(buffer []byte, r *bufio.Reader) ([]byte, error) {
	head, err := r.Peek(3)
	if err != nil {
		return nil, err
	}
	start := len(buffer)
	buffer = append(buffer, make([]byte, 1+int(binary.BigEndian.Uint16(head[1:])))...)
	segment := buffer[start:]
	if _, err := io.ReadFull(r, segment); err != nil {
		return nil, err
	}
	if segment[0] <= lastFrameHeader && len(segment) >= 8 {
		return buffer, wire.CheckSize(int(binary.BigEndian.Uint16(segment[6:])), int(binary.BigEndian.Uint16(segment[4:])))
	}
	return buffer, nil
}
