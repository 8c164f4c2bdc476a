package seal

import (
	"bytes"
	"errors"
	"maps"
	"slices"
)

// ringHead is the epoch, and the digest of the key.
const ringHead = 2 * len(Digest{})

// ErrNoKey is for what was sealed under a key that has not come yet.
var ErrNoKey = errors.New("its key is not known")

// EpochKey is what one manager writes under in one epoch.
type EpochKey struct {
	Epoch Digest `json:"epoch"`
	Key   Key    `json:"key"`
}

// Ring is the keys that a member can read with. It writes only under keys of
// its own, so nobody can hand it one that a thief knows.
type Ring struct {
	me   *Identity
	keys map[Digest]EpochKey
	// Digest is the same for rings that hold the same.
	Digest Digest
}

// NewRing makes a member's ring.
func NewRing(me *Identity, keys []EpochKey) *Ring {
	r := &Ring{me: me, keys: map[Digest]EpochKey{}}
	r.Add(keys...)
	return r
}

// Add takes some keys.
func (r *Ring) Add(keys ...EpochKey) {
	for _, k := range keys {
		r.keys[Sum(k.Key[:])] = k
	}
	var all []byte
	for _, k := range r.Keys() {
		all = append(all, k.Key[:]...)
	}
	r.Digest = Sum(all)
}

// Len counts the keys.
func (r *Ring) Len() int { return len(r.keys) }

// Keys lists them in order.
func (r *Ring) Keys() []EpochKey {
	return slices.SortedFunc(maps.Values(r.keys), func(a, b EpochKey) int { return bytes.Compare(a.Key[:], b.Key[:]) })
}

// Own is this member's key for an epoch.
func (r *Ring) Own(epoch Digest) EpochKey {
	return EpochKey{epoch, Derive(r.me.seed[:], "epoch "+string(epoch[:]))}
}

// Seal encrypts under Own.
func (r *Ring) Seal(epoch Digest, place string, plain []byte) []byte {
	k := r.Own(epoch).Key
	name := Sum(k[:])
	return slices.Concat(epoch[:], name[:], k.Seal(place, plain))
}

// Open decrypts what any member's Seal made.
func (r *Ring) Open(place string, sealed []byte) ([]byte, error) {
	if len(sealed) < ringHead {
		return nil, ErrForged
	}
	k, known := r.keys[Digest(sealed[len(Digest{}):])]
	if !known {
		return nil, ErrNoKey
	}
	return k.Key.Open(place, sealed[ringHead:])
}

// InEpoch reports whether something was sealed in that epoch.
func InEpoch(sealed []byte, epoch Digest) bool { return bytes.HasPrefix(sealed, epoch[:]) }
