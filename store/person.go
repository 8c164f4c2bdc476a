package store

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"math"
	"strings"
	"time"

	"lintel/face"
	"lintel/store/keyring"
)

// Person is someone who is enrolled.
type Person struct {
	// ID is opaque and random: "p", then lower-case letters and digits.
	ID        string
	Name      string
	Created   time.Time
	Templates []Template
}

// Template is one view of a person's face.
type Template struct {
	// ID is given by the store.
	ID string
	// Model is the fingerprint of the weights that made the embedding.
	Model     string
	Embedding face.Packed
	// Added is set by the store if it is zero.
	Added time.Time
	// Source is the digest of the file that the face came from.
	Source string
	Traits face.Traits
}

// Enrolment is a template, and the aligned crop that it was made from. The
// crop may be left empty.
type Enrolment struct {
	Template Template
	Crop     face.Image
}

const idSize = keyring.IDSize

// NewID makes an opaque, random id.
func NewID(prefix string) string { return prefix + strings.ToLower(rand.Text())[:idSize-len(prefix)] }

// A record is a row of fields, each after its length. JSON would make
// start-up several times slower.

func encodePerson(p Person) []byte {
	b := appendField(nil, p.Name)
	b = appendField(b, encodeTime(p.Created))
	for _, t := range p.Templates {
		b = appendField(b, t.ID)
		b = appendField(b, t.Model)
		b = appendField(b, encodeEmbedding(t.Embedding))
		b = appendField(b, encodeTime(t.Added))
		b = appendField(b, t.Source)
		b = appendField(b, encodeTraits(t.Traits))
	}
	return b
}

// decodePerson trusts the layout of record, which the cipher has authenticated.
func decodePerson(id string, record fields) Person {
	p := Person{ID: id, Name: string(record.next()), Created: decodeTime(record.next())}
	for len(record) > 0 {
		p.Templates = append(p.Templates, Template{
			ID:        string(record.next()),
			Model:     string(record.next()),
			Embedding: decodeEmbedding(record.next()),
			Added:     decodeTime(record.next()),
			Source:    string(record.next()),
			Traits:    decodeTraits(record.next()),
		})
	}
	return p
}

func encodeCrop(m face.Image) ([]byte, error) {
	if m.Width <= 0 || len(m.Pix) != 3*m.Width*m.Height {
		return nil, errors.New("the crop's pixels do not fit its size")
	}
	return append(binary.BigEndian.AppendUint32(nil, uint32(m.Width)), m.Pix...), nil
}

func decodeCrop(b []byte) face.Image {
	width, pix := int(binary.BigEndian.Uint32(b)), b[4:]
	return face.Image{Width: width, Height: len(pix) / 3 / width, Pix: pix}
}

func appendField[T string | []byte](b []byte, field T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(field))), field...)
}

type fields []byte

func (f *fields) next() []byte {
	size, n := binary.Uvarint(*f)
	field := (*f)[n:][:size]
	*f = (*f)[n+len(field):]
	return field
}

func encodeTime(t time.Time) []byte { return number(uint64(t.UnixNano())) }

func decodeTime(b []byte) time.Time { return time.Unix(0, int64(binary.BigEndian.Uint64(b))).UTC() }

func appendFloat(b []byte, x float32) []byte {
	return binary.BigEndian.AppendUint32(b, math.Float32bits(x))
}

func decodeFloat(b []byte) float32 { return math.Float32frombits(binary.BigEndian.Uint32(b)) }

func encodeEmbedding(e face.Packed) []byte { return append(appendFloat(nil, e.Step), e.Codes...) }

func decodeEmbedding(b []byte) face.Packed {
	return face.Packed{Step: decodeFloat(b), Codes: bytes.Clone(b[4:])}
}

// traitParts lists the traits in the order in which they are stored.
func traitParts(t *face.Traits) ([9]*float32, [4]*bool) {
	tone := &t.Tone
	return [...]*float32{&t.Width, &t.Quality, &t.Clarity, &tone.Brightness, &tone.Contrast, &tone.Skin[0], &tone.Skin[1], &tone.Shade[0], &tone.Shade[1]},
		[...]*bool{&t.Masked, &t.Grey, &t.Posed, &t.Video}
}

func encodeTraits(t face.Traits) []byte {
	measures, flags := traitParts(&t)
	b := []byte{0}
	for i, flag := range flags {
		if *flag {
			b[0] |= 1 << i
		}
	}
	for _, side := range t.Picture {
		b = binary.BigEndian.AppendUint32(b, uint32(side))
	}
	for _, x := range measures {
		b = appendFloat(b, *x)
	}
	return b
}

func decodeTraits(b []byte) (t face.Traits) {
	measures, flags := traitParts(&t)
	for i, flag := range flags {
		*flag = b[0]&(1<<i) != 0
	}
	t.Picture = [2]int{int(binary.BigEndian.Uint32(b[1:])), int(binary.BigEndian.Uint32(b[5:]))}
	for i, x := range measures {
		*x = decodeFloat(b[9+4*i:])
	}
	return t
}
