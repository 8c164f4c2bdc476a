package record

import (
	"errors"
	"maps"
	"slices"

	"golang.org/x/crypto/cryptobyte"
)

const maxID = 64

var errMalformed = errors.New("the record is malformed")

// Vector names the version among those of its record, and tells nothing of its facts.
func (v Version) Vector() []byte {
	var b cryptobyte.Builder
	for _, actor := range slices.Sorted(maps.Keys(v.seen)) {
		b.AddUint64(uint64(actor))
		b.AddUint32(v.seen[actor])
	}
	return b.BytesOrPanic()
}

// Encode fails on an id past 64 bytes, or a key past 255.
func (v Version) Encode() ([]byte, error) {
	if v.ID == "" || len(v.ID) > maxID {
		return nil, errMalformed
	}
	var b cryptobyte.Builder
	b.AddUint8LengthPrefixed(raw([]byte(v.ID)))
	if v.Erased {
		return b.Bytes()
	}
	b.AddUint24LengthPrefixed(raw(v.Vector()))
	for _, w := range v.writes {
		b.AddUint8LengthPrefixed(raw([]byte(w.key)))
		b.AddUint64(uint64(w.actor))
		b.AddUint32(w.n)
		if w.deleted {
			b.AddUint8(0)
		} else {
			b.AddUint8(1)
			b.AddUint24LengthPrefixed(raw(w.value))
		}
	}
	return b.Bytes()
}

func raw(data []byte) cryptobyte.BuilderContinuation {
	return func(b *cryptobyte.Builder) { b.AddBytes(data) }
}

// Decode reads what Encode wrote, and nothing else. The values are parts of data.
func Decode(data []byte) (Version, error) {
	s := cryptobyte.String(data)
	var id, vector cryptobyte.String
	if !s.ReadUint8LengthPrefixed(&id) || id.Empty() || len(id) > maxID {
		return Version{}, errMalformed
	}
	if s.Empty() {
		return Version{ID: string(id), Erased: true}, nil
	}
	if !s.ReadUint24LengthPrefixed(&vector) || vector.Empty() {
		return Version{}, errMalformed
	}
	v := Version{ID: string(id), seen: map[Actor]uint32{}}
	for last := Actor(0); !vector.Empty(); {
		actor, n := readEdit(&vector)
		if n == 0 || len(v.seen) > 0 && actor <= last {
			return Version{}, errMalformed
		}
		v.seen[actor], last = n, actor
	}
	for !s.Empty() {
		w, ok := readWrite(&s)
		if !ok || w.n > v.seen[w.actor] || len(v.writes) > 0 && w.compare(v.writes[len(v.writes)-1]) <= 0 {
			return Version{}, errMalformed
		}
		v.writes = append(v.writes, w)
	}
	return v, nil
}

// readEdit leaves n zero if it fails.
func readEdit(s *cryptobyte.String) (actor Actor, n uint32) {
	if s.ReadUint64((*uint64)(&actor)) {
		s.ReadUint32(&n)
	}
	return actor, n
}

func readWrite(s *cryptobyte.String) (w write, ok bool) {
	var key cryptobyte.String
	var present uint8
	if !s.ReadUint8LengthPrefixed(&key) {
		return w, false
	}
	if w.actor, w.n = readEdit(s); w.n == 0 || !s.ReadUint8(&present) || present > 1 {
		return w, false
	}
	w.key, w.deleted = string(key), present == 0
	return w, w.deleted || s.ReadUint24LengthPrefixed((*cryptobyte.String)(&w.value))
}
