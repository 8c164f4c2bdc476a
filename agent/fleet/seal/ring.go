package seal

import (
	"bytes"
	"errors"
	"maps"
	"slices"
)

const (
	// maxKeys bounds the keys that are taken at second hand.
	maxKeys = 4096
	// ringHead is the epoch, and the digest of the key.
	ringHead = 2 * len(Digest{})
)

// ErrNoKey is for what was sealed under a key that has not come yet.
var ErrNoKey = errors.New("its key is not known")

// Ring is the keys that a member can read with. It writes only under a key of
// its own, one for each epoch, so nobody can hand it a key that a thief knows.
type Ring struct {
	me   *Identity
	keys map[Digest]Key
}

// NewRing makes a member's ring.
func NewRing(me *Identity, keys []Key) *Ring {
	r := &Ring{me: me, keys: map[Digest]Key{}}
	for _, k := range keys {
		r.Add(k)
	}
	return r
}

// Add takes a key, and reports whether it is new.
func (r *Ring) Add(k Key) bool {
	before := len(r.keys)
	r.keys[Sum(k[:])] = k
	return len(r.keys) > before
}

// Learn is Add for keys at second hand, while there is room.
func (r *Ring) Learn(keys []Key) (news bool) {
	for _, k := range keys {
		news = len(r.keys) < maxKeys && r.Add(k) || news
	}
	return news
}

// Keys lists them in order.
func (r *Ring) Keys() []Key {
	return slices.SortedFunc(maps.Values(r.keys), func(a, b Key) int { return bytes.Compare(a[:], b[:]) })
}

// Digest is the same for rings that hold the same.
func (r *Ring) Digest() Digest {
	var all []byte
	for _, k := range r.Keys() {
		all = append(all, k[:]...)
	}
	return Sum(all)
}

// Own is the key that this member writes under in an epoch. It is derived, so
// that a member restored from a backup can read what it wrote since.
func (r *Ring) Own(epoch Digest) Key { return Derive(r.me.seed[:], "epoch "+string(epoch[:])) }

// Seal encrypts under Own.
func (r *Ring) Seal(epoch Digest, place string, plain []byte) []byte {
	k := r.Own(epoch)
	name := Sum(k[:])
	return slices.Concat(epoch[:], name[:], k.Seal(place, plain))
}

// Open decrypts what any member's Seal made.
func (r *Ring) Open(place string, sealed []byte) ([]byte, error) {
	if len(sealed) < ringHead {
		return nil, ErrForged
	}
	name := Digest(sealed[len(Digest{}):])
	k, known := r.keys[name]
	if !known {
		if k = r.Own(Digest(sealed)); Sum(k[:]) != name {
			return nil, ErrNoKey
		}
		r.Add(k)
	}
	return k.Open(place, sealed[ringHead:])
}

// InEpoch reports whether something was sealed in that epoch.
func InEpoch(sealed []byte, epoch Digest) bool { return bytes.HasPrefix(sealed, epoch[:]) }
