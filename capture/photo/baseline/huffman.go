package baseline

import (
	"bytes"
	"encoding/binary"
	"slices"
)

const (
	longestCode = 16
	// quickBits is the length up to which a code is found in one look.
	quickBits = 10
	// padding is more than one block's bytes, so that the end is looked for only between blocks.
	padding = 64*4 + 16
)

// code stands for some coefficients that are zero, and the size of the one after.
// It is one word, which the decoding loop keeps in a register.
type code uint32

func newCode(length int, symbol byte) code {
	return code(length+int(symbol&15)) | code(length)<<8 | code(symbol&15)<<16 | code(symbol>>4)<<24
}

// whole counts the bits of the code and of the coefficient that follows it.
func (c code) whole() uint  { return uint(c) & 63 }
func (c code) length() uint { return uint(c>>8) & 63 }
func (c code) size() uint   { return uint(c>>16) & 63 }
func (c code) zeros() int   { return int(c >> 24) }

// value reads the coefficient, from bits that begin with the code.
func (c code) value(bits uint64) int64 {
	bits <<= c.length()
	// One that begins with a zero is negative, and has its bits inverted.
	negative := ^(int64(bits) >> 63)
	return int64((bits^uint64(negative))>>1>>(63-c.size())) ^ negative - negative
}

// codes is a Huffman table, by a code's first bits.
type codes struct {
	quick [1 << quickBits]code
	// long holds the rest. They come last in order, so it begins where quick's end.
	long  []code
	start uint64
}

// newCodes takes the number of codes of each length, and says how many symbols it used.
func newCodes(counts, symbols []byte) (t *codes, used int, ok bool) {
	t = new(codes)
	// next is the first unused code, filled up to the longest with zeros.
	next := 0
	for length := 1; length <= longestCode; length++ {
		count, span := int(counts[length-1]), 1<<(longestCode-length)
		if used+count > len(symbols) || next+count*span > 1<<longestCode {
			return nil, 0, false
		}
		for _, symbol := range symbols[used:][:count] {
			c := newCode(length, symbol)
			if length <= quickBits {
				for i := range span >> (longestCode - quickBits) {
					t.quick[next>>(longestCode-quickBits)+i] = c
				}
				t.start += uint64(span)
			} else {
				for range span {
					t.long = append(t.long, c)
				}
			}
			next += span
		}
		used += count
	}
	return t, used, true
}

// find returns the code that the bits begin with, or 0.
func (t *codes) find(bits uint64) code {
	c := t.quick[bits>>(64-quickBits)]
	if c == 0 {
		if i := bits>>(64-longestCode) - t.start; i < uint64(len(t.long)) {
			c = t.long[i]
		}
	}
	return c
}

// bitReader holds the bits between two markers.
type bitReader struct {
	data []byte
	// at is the number of bits that have been read.
	at uint
}

// load takes the bytes up to a marker, without the zero that follows each 0xff, and returns the rest.
func (r *bitReader) load(file []byte) (rest []byte) {
	r.data, r.at = slices.Grow(r.data[:0], len(file)+padding), 0
	for {
		i := bytes.IndexByte(file, 0xff)
		if i < 0 || i+1 == len(file) || file[i+1] != 0 {
			i = max(i, 0)
			r.data = append(append(r.data, file[:i]...), make([]byte, padding)...)
			return file[i:]
		}
		r.data, file = append(r.data, file[:i+1]...), file[i+2:]
	}
}

// peek returns at least 57 bits. A block has fewer than 256 bytes.
func peek(block *[padding]byte, at uint) uint64 {
	return binary.BigEndian.Uint64(block[uint(byte(at/8)):]) << (at % 8)
}

// readBlock returns the number of the next block's terms, or 0 if it is damaged.
func (r *bitReader) readBlock(of *component, terms *[64]term) (count uint) {
	block, at, ac, steps := (*[padding]byte)(r.data[r.at/8:]), r.at%8, of.ac, of.steps
	bits := peek(block, at)
	c := of.dc.find(bits)
	if c == 0 || c.zeros() != 0 {
		return 0
	}
	of.level += c.value(bits)
	terms[0], count = term{int16(of.level * int64(steps[0]) * termScale), 0}, 1
	for k := uint(1); k < uint(len(terms)); k++ {
		// What was left of the last bits is enough to find the code, which thus need not wait for the next.
		at += c.whole()
		c = ac.find(bits << c.whole())
		bits = peek(block, at)
		if k += uint(c.zeros()); c.size() == 0 {
			const longestRun = 15
			if c.zeros() == longestRun {
				continue
			}
			if c == 0 || c.zeros() != 0 {
				return 0
			}
			break
		}
		if k >= uint(len(terms)) {
			return 0
		}
		terms[count%64] = term{int16(c.value(bits) * int64(steps[k]) * termScale), uint16(k)}
		count++
	}
	if r.at = r.at&^7 + at + c.whole(); r.at > 8*uint(len(r.data)-padding) {
		return 0
	}
	return count
}
