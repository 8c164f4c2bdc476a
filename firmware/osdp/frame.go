package osdp

import (
	"bytes"
	"encoding/binary"

	"github.com/sigurn/crc16"
)

const (
	mark      = 0xff // lets the line settle before a frame
	start     = 0x53
	broadcast = 0x7f
	fromPD    = 0x80 // set in the address of a reply

	sequenceBits = 0x03
	hasCRC       = 0x04
	hasBlock     = 0x08

	headerSize = 5
	maxFrame   = 1440 // the most that any device on a bus may be sent
)

// message is a command or a reply.
type message struct {
	code byte
	data []byte
}

// frame is a message as it crosses the bus.
type frame struct {
	address  byte
	sequence byte
	crc      bool   // rather than a checksum
	block    []byte // the security block, from its type on
	message
	mac []byte
}

func (f frame) blockType() byte {
	if len(f.block) == 0 {
		return 0
	}
	return f.block[0]
}

func (f frame) macSize() int {
	if f.blockType() >= blockCommand && f.blockType() <= blockSecretReply {
		return macSize
	}
	return 0
}

// signed is the part of the frame that its MAC covers.
func (f frame) signed() []byte {
	b := []byte{start, f.address, 0, 0, f.sequence}
	if f.crc {
		b[4] |= hasCRC
	}
	if len(f.block) > 0 {
		b[4] |= hasBlock
		b = append(append(b, byte(1+len(f.block))), f.block...)
	}
	b = append(append(b, f.code), f.data...)
	binary.LittleEndian.PutUint16(b[2:], uint16(len(b)+f.macSize()+checkSize(f.crc)))
	return b
}

func (f frame) bytes() []byte {
	b := append(f.signed(), f.mac...)
	return append(b, check(b, f.crc)...)
}

var crcTable = crc16.MakeTable(crc16.CRC16_AUG_CCITT)

func check(b []byte, crc bool) []byte {
	if crc {
		return binary.LittleEndian.AppendUint16(nil, crc16.Checksum(b, crcTable))
	}
	var sum byte
	for _, c := range b {
		sum += c
	}
	return []byte{-sum}
}

func checkSize(crc bool) int {
	if crc {
		return 2
	}
	return 1
}

// Sizes that parse gives when there is no frame.
const (
	notAFrame  = -1
	incomplete = 0
)

// parse reads the frame that b starts with.
func parse(b []byte) (f frame, size int) {
	if len(b) > 0 && b[0] != start {
		return frame{}, notAFrame
	}
	if len(b) < headerSize {
		return frame{}, incomplete
	}
	control := b[4]
	f = frame{address: b[1], sequence: control & sequenceBits, crc: control&hasCRC != 0}
	size = int(binary.LittleEndian.Uint16(b[2:]))
	end := size - checkSize(f.crc)
	switch {
	case end <= headerSize || size > maxFrame || control > sequenceBits|hasCRC|hasBlock:
		return frame{}, notAFrame
	case len(b) < size:
		return frame{}, incomplete
	case !bytes.Equal(b[end:size], check(b[:end], f.crc)):
		return frame{}, notAFrame
	}

	body := bytes.Clone(b[headerSize:end])
	if control&hasBlock != 0 {
		length := int(body[0])
		if length < 2 || length > len(body) {
			return frame{}, notAFrame
		}
		f.block, body = body[1:length], body[length:]
	}
	end = len(body) - f.macSize()
	if end < 1 {
		return frame{}, notAFrame
	}
	f.code, f.data, f.mac = body[0], body[1:end], body[end:]
	return f, size
}

// scanner finds frames in a stream of bytes.
type scanner struct {
	pending []byte
	// noise counts the bytes discarded since the last frame.
	noise int
}

// scan returns the frames that chunk completes. It looks past a frame that is
// incomplete, since noise can pass for the header of a long one. So it needs no
// time-out between bytes, which USB adapters would trip.
func (s *scanner) scan(chunk []byte) (frames []frame) {
	b := append(s.pending, chunk...) //nolint:gocritic // what is left goes back below
	keep := len(b)
	for at := 0; at < len(b); at++ {
		switch f, size := parse(b[at:]); size {
		case notAFrame:
		case incomplete:
			keep = min(keep, at)
		default:
			frames, b = append(frames, f), b[at+size:]
			at, keep, s.noise = -1, len(b), 0
		}
	}
	s.noise += keep
	s.pending = append(s.pending[:0], b[keep:]...)
	return frames
}
