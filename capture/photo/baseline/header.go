package baseline

import (
	"bytes"
	"encoding/binary"
	"image"
)

// The markers.
const (
	baselineFrame    = 0xc0
	huffmanTables    = 0xc4
	firstRestart     = 0xd0
	startOfImage     = 0xd8
	endOfImage       = 0xd9
	startOfScan      = 0xda
	quantisers       = 0xdb
	restartInterval  = 0xdd
	firstApplication = 0xe0
	adobe            = 0xee
	comment          = 0xfe
)

// header is the segments before the scan.
type header struct {
	frame    []byte
	steps    [256]*[64]byte
	codes    [256]*codes
	interval int
}

func (h *header) read(file []byte) (*Decoder, bool) {
	rest, ok := bytes.CutPrefix(file, []byte{0xff, startOfImage})
	for ok && len(rest) >= 4 && rest[0] == 0xff {
		marker, end := rest[1], 2+int(binary.BigEndian.Uint16(rest[2:]))
		if end < 4 || end > len(rest) {
			break
		}
		segment := rest[4:end]
		rest = rest[end:]
		switch marker {
		case startOfScan:
			return h.decoder(segment, rest)
		case baselineFrame:
			h.frame, ok = segment, h.frame == nil
		case quantisers:
			ok = h.readSteps(segment)
		case huffmanTables:
			ok = h.readCodes(segment)
		case restartInterval:
			if ok = len(segment) == 2; ok {
				h.interval = int(binary.BigEndian.Uint16(segment))
			}
		case adobe:
			const transform, toYCbCr = 11, 1
			ok = len(segment) <= transform || segment[transform] == toYCbCr
		default:
			ok = firstApplication <= marker && marker <= comment
		}
	}
	return nil, false
}

func (h *header) readSteps(segment []byte) bool {
	const size = 1 + 64
	// The upper half of the first byte would ask for 16 bits.
	for ; len(segment) >= size && segment[0] < 16; segment = segment[size:] {
		h.steps[segment[0]] = (*[64]byte)(segment[1:size])
	}
	return len(segment) == 0
}

func (h *header) readCodes(segment []byte) bool {
	for len(segment) > longestCode {
		id, counts, symbols := segment[0], segment[1:1+longestCode], segment[1+longestCode:]
		table, used, ok := newCodes(counts, symbols)
		if !ok {
			return false
		}
		h.codes[id], segment = table, symbols[used:]
	}
	return len(segment) == 0
}

func (h *header) decoder(scan, rest []byte) (*Decoder, bool) {
	const precision, wholeSpectrum = 8, "\x00\x3f\x00"
	frame := h.frame
	if len(frame) < 6 || frame[0] != precision {
		return nil, false
	}
	count := int(frame[5])
	if count != 1 && count != 3 || len(frame) != 6+3*count || len(scan) != 4+2*count || scan[0] != frame[5] || string(scan[1+2*count:]) != wholeSpectrum {
		return nil, false
	}
	d := &Decoder{Height: int(binary.BigEndian.Uint16(frame[1:])), Width: int(binary.BigEndian.Uint16(frame[3:])), interval: h.interval, rest: rest}
	for i := range count {
		inFrame, inScan := frame[6+3*i:], scan[1+2*i:]
		c := component{
			id: inFrame[0], across: int(inFrame[1] >> 4), down: int(inFrame[1] & 15),
			steps: h.steps[inFrame[2]], dc: h.codes[inScan[1]>>4], ac: h.codes[0x10|inScan[1]&15],
		}
		if c.id != inScan[0] || c.steps == nil || c.dc == nil || c.ac == nil || i > 0 && (c.across != 1 || c.down != 1) {
			return nil, false
		}
		d.components = append(d.components, c)
	}
	luma := &d.components[0]
	if count == 1 {
		luma.across, luma.down = 1, 1 // alone, its blocks come row by row
	}
	ratio, ok := ratios[image.Pt(luma.across, luma.down)]
	d.strip.SubsampleRatio = ratio
	return d, ok && luma.id != 'R' && d.Width > 0 && d.Height > 0
}

var ratios = map[image.Point]image.YCbCrSubsampleRatio{
	{1, 1}: image.YCbCrSubsampleRatio444, {2, 1}: image.YCbCrSubsampleRatio422,
	{2, 2}: image.YCbCrSubsampleRatio420, {1, 2}: image.YCbCrSubsampleRatio440,
}
