// Package flat reads FlatBuffers without their schemas.
package flat

import (
	"encoding/binary"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Table is a place in a FlatBuffer: a table, a vector or a string. Its methods
// panic if the buffer is damaged.
type Table struct {
	buffer []byte
	at     int
}

// Root is a buffer's first table.
func Root(buffer []byte) Table { return Table{buffer: slices.Clip(buffer)}.follow(0) }

// follow goes where the offset stored at a position points.
func (t Table) follow(at int) Table {
	return Table{t.buffer, at + int(flatbuffers.GetUOffsetT(t.buffer[at:]))}
}

// position is where a field lies, or 0 if it is absent.
func (t Table) position(slot int) int {
	if t.buffer == nil {
		return 0
	}
	fields := flatbuffers.Table{Bytes: t.buffer, Pos: flatbuffers.UOffsetT(t.at)}
	offset := fields.Offset(flatbuffers.VOffsetT((flatbuffers.VtableMetadataFields + slot) * flatbuffers.SizeVOffsetT))
	if offset == 0 {
		return 0
	}
	return t.at + int(offset)
}

// Field is the buffer from a field onwards, or nil if the field is absent.
func (t Table) Field(slot int) []byte {
	if at := t.position(slot); at != 0 {
		return t.buffer[at:]
	}
	return nil
}

// Child is the table that a field refers to. An absent one has no fields.
func (t Table) Child(slot int) Table {
	if at := t.position(slot); at != 0 {
		return t.follow(at)
	}
	return Table{}
}

// elements is the content of the vector at t, given the size of each.
func (t Table) elements(size int) []byte {
	return t.buffer[t.at+flatbuffers.SizeUOffsetT:][:size*int(flatbuffers.GetUint32(t.buffer[t.at:]))]
}

func (t Table) String() string { return string(t.elements(1)) }

// Vector is the bytes of a field's elements, given the size of each.
func (t Table) Vector(slot, size int) []byte {
	if t.position(slot) == 0 {
		return nil
	}
	return t.Child(slot).elements(size)
}

// Text is a string field.
func (t Table) Text(slot int) string { return string(t.Vector(slot, 1)) }

// Children is a vector of tables or strings.
func (t Table) Children(slot int) (children []Table) {
	const size = flatbuffers.SizeUOffsetT
	for i := range len(t.Vector(slot, size)) / size {
		children = append(children, t.follow(t.Child(slot).at+size*(1+i)))
	}
	return children
}

// Number is what FlatBuffers store inline.
type Number interface {
	int8 | uint8 | uint16 | int32 | int64 | float32
}

// Scalar is a numeric field, or zero if it is absent.
func Scalar[T Number](t Table, slot int) (value T) {
	_, _ = binary.Decode(t.Field(slot), binary.LittleEndian, &value) // An absent field is too short.
	return value
}

// Decode reads little-endian numbers, stored as T, into a slice of U.
func Decode[T Number, U int | float32](data []byte) []U {
	stored := make([]T, len(data)/binary.Size(T(0)))
	_, _ = binary.Decode(data, binary.LittleEndian, stored) // It was sized to fit.
	values := make([]U, len(stored))
	for i, v := range stored {
		values[i] = U(v)
	}
	return values
}

// Ints is a vector of integers that are stored as T.
func Ints[T Number](t Table, slot int) []int {
	return Decode[T, int](t.Vector(slot, binary.Size(T(0))))
}
