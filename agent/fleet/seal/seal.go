// Package seal is all of the fleet's cryptography: Ed25519, HPKE, HKDF and
// AES-GCM. Whatever it signs or encrypts is bound to a place, such as a topic.
package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/hpke"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"slices"
)

const (
	// IDSize is the length of a member's id.
	IDSize = 16
	// signedHead is the signer's id and the signature.
	signedHead = IDSize + ed25519.SignatureSize
)

// ErrForged is for whatever fails its check.
var ErrForged = errors.New("it is forged or damaged")

var lowerBase32 = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// Digest is the first half of a SHA-256.
type Digest [16]byte

// Sum digests some bytes.
func Sum(b []byte) Digest {
	sum := sha256.Sum256(b)
	return Digest(sum[:])
}

// ID is a short name for some bytes.
func ID(b []byte) string {
	sum := Sum(b)
	return lowerBase32.EncodeToString(sum[:])[:IDSize]
}

// Key is a secret of 256 bits.
type Key [32]byte

// NewKey draws one.
func NewKey() (k Key) {
	_, _ = rand.Read(k[:]) // documented never to fail
	return k
}

// Derive makes a key for one purpose from a secret.
func Derive(secret []byte, purpose string) Key {
	return Key(must(hkdf.Key(sha256.New, secret, nil, "lintel fleet 1 "+purpose, len(Key{}))))
}

// Seal encrypts.
func (k Key) Seal(place string, plain []byte) []byte {
	return k.aead().Seal(nil, nil, plain, []byte(place))
}

// Open decrypts.
func (k Key) Open(place string, sealed []byte) ([]byte, error) {
	return k.aead().Open(nil, nil, sealed, []byte(place))
}

func (k Key) aead() cipher.AEAD {
	return must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(k[:]))))
}

// Public is a member's Ed25519 key, and then its X25519 key.
type Public [64]byte

// ID names the member.
func (p Public) ID() string { return ID(p[:]) }

// Verify reports whether this member signed a message for that place.
func (p Public) Verify(place string, m Signed) bool {
	return m.Signer() == p.ID() && ed25519.Verify(p[:32], statement(place, m.Body()), m[IDSize:signedHead])
}

// Seal encrypts for this member alone.
func (p Public) Seal(place string, plain []byte) ([]byte, error) {
	key, err := hpke.DHKEM(ecdh.X25519()).NewPublicKey(p[32:])
	if err != nil {
		return nil, err
	}
	return hpke.Seal(key, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(place), plain)
}

// Identity is a member's secret keys.
type Identity struct {
	Public Public
	ID     string

	seed Key
	sign ed25519.PrivateKey
	box  hpke.PrivateKey
}

// NewIdentity derives all its keys from seed.
func NewIdentity(seed Key) *Identity {
	sign, box := Derive(seed[:], "sign"), Derive(seed[:], "box")
	i := &Identity{seed: seed, sign: ed25519.NewKeyFromSeed(sign[:]), box: must(hpke.DHKEM(ecdh.X25519()).DeriveKeyPair(box[:]))}
	i.Public = Public(slices.Concat([]byte(i.sign.Public().(ed25519.PublicKey)), i.box.PublicKey().Bytes()))
	i.ID = i.Public.ID()
	return i
}

// Sign signs body for one place.
func (i *Identity) Sign(place string, body []byte) Signed {
	return slices.Concat([]byte(i.ID), ed25519.Sign(i.sign, statement(place, body)), body)
}

// Open decrypts what was sealed for this member.
func (i *Identity) Open(place string, sealed []byte) ([]byte, error) {
	return hpke.Open(i.box, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(place), sealed)
}

// Signed is a signer's id, a signature and a body.
type Signed []byte

// Signer is who claims to have signed, or empty.
func (m Signed) Signer() string {
	if len(m) < signedHead {
		return ""
	}
	return string(m[:IDSize])
}

// Body is what was signed.
func (m Signed) Body() []byte { return m[min(signedHead, len(m)):] }

func statement(place string, body []byte) []byte {
	return slices.Concat(binary.AppendUvarint(nil, uint64(len(place))), []byte(place), body)
}

// must is for calls that fail only on a key of the wrong size.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
