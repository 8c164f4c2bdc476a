package espdl

import (
	"encoding/binary"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

// table is a place in a FlatBuffer that is read without its schema: a table,
// a vector or a string. Its methods panic if the buffer is damaged.
type table struct {
	buffer []byte
	at     int
}

// follow goes where the offset stored at a position points.
func (t table) follow(at int) table {
	return table{t.buffer, at + int(flatbuffers.GetUOffsetT(t.buffer[at:]))}
}

// position is where a field lies, or 0 if it is absent.
func (t table) position(slot int) int {
	fields := flatbuffers.Table{Bytes: t.buffer, Pos: flatbuffers.UOffsetT(t.at)}
	offset := fields.Offset(flatbuffers.VOffsetT((flatbuffers.VtableMetadataFields + slot) * flatbuffers.SizeVOffsetT))
	if offset == 0 {
		return 0
	}
	return t.at + int(offset)
}

func (t table) field(slot int) []byte {
	if at := t.position(slot); at != 0 {
		return t.buffer[at:]
	}
	return nil
}

func (t table) child(slot int) table { return t.follow(t.position(slot)) }

// elements is the content of the vector at t, given the size of each.
func (t table) elements(size int) []byte {
	return t.buffer[t.at+flatbuffers.SizeUOffsetT:][:size*int(flatbuffers.GetUint32(t.buffer[t.at:]))]
}

func (t table) string() string { return string(t.elements(1)) }

func (t table) vector(slot, size int) []byte {
	if t.position(slot) == 0 {
		return nil
	}
	return t.child(slot).elements(size)
}

func (t table) text(slot int) string { return string(t.vector(slot, 1)) }

func (t table) ints(slot int) (values []int) {
	for b := range slices.Chunk(t.vector(slot, 8), 8) {
		values = append(values, int(binary.LittleEndian.Uint64(b)))
	}
	return values
}

func (t table) children(slot int) (children []table) {
	const size = flatbuffers.SizeUOffsetT
	for i := range len(t.vector(slot, size)) / size {
		children = append(children, t.follow(t.child(slot).at+size*(1+i)))
	}
	return children
}
