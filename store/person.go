package store

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"lintel/face"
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
	Embedding face.Embedding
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

const idSize = 16

// NewID makes an opaque, random id.
func NewID(prefix string) string { return prefix + strings.ToLower(rand.Text())[:idSize-len(prefix)] }

// A record is a row of fields, each after its length. JSON would make
// start-up several times slower.

func encodePerson(p Person) ([]byte, error) {
	b := appendField(nil, p.Name)
	b = appendField(b, encodeTime(p.Created))
	for _, t := range p.Templates {
		traits, err := json.Marshal(t.Traits)
		if err != nil {
			return nil, fmt.Errorf("encode the template's traits: %w", err)
		}
		b = appendField(b, t.ID)
		b = appendField(b, t.Model)
		b = appendField(b, encodeEmbedding(t.Embedding))
		b = appendField(b, encodeTime(t.Added))
		b = appendField(b, t.Source)
		b = appendField(b, traits)
	}
	return b, nil
}

// decodePerson trusts the layout of record, which the cipher has authenticated.
func decodePerson(id string, record fields) (Person, error) {
	p := Person{ID: id, Name: string(record.next()), Created: decodeTime(record.next())}
	for len(record) > 0 {
		t := Template{
			ID:        string(record.next()),
			Model:     string(record.next()),
			Embedding: decodeEmbedding(record.next()),
			Added:     decodeTime(record.next()),
			Source:    string(record.next()),
		}
		if err := json.Unmarshal(record.next(), &t.Traits); err != nil {
			return Person{}, err
		}
		p.Templates = append(p.Templates, t)
	}
	return p, nil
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

func encodeEmbedding(e face.Embedding) []byte {
	b := make([]byte, 0, 4*len(e))
	for _, x := range e {
		b = binary.LittleEndian.AppendUint32(b, math.Float32bits(x))
	}
	return b
}

func decodeEmbedding(b []byte) face.Embedding {
	e := make(face.Embedding, len(b)/4)
	for i := range e {
		e[i] = math.Float32frombits(binary.LittleEndian.Uint32(b[4*i:]))
	}
	return e
}
