package auth

import (
	"crypto/rand"
	"crypto/subtle"
	"runtime/debug"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"lintel/agent/refusal"
)

const (
	minPassword, maxPassword = 8, 256
	// The least cost that OWASP advises for Argon2id, which a small board can bear.
	hashPasses, hashKiB = 2, 19 << 10
)

// hashed is a password under Argon2id.
type hashed struct {
	Salt   string `json:"salt"`
	Sum    []byte `json:"sum"`
	Passes uint32 `json:"passes"`
	KiB    uint32 `json:"kib"`
}

func newHashed() hashed { return hashed{Salt: rand.Text(), Passes: hashPasses, KiB: hashKiB} }

func hash(password string) (hashed, error) {
	if n := utf8.RuneCountInString(password); n < minPassword || n > maxPassword {
		return hashed{}, refusal.Invalid.Errorf("a password has from %d to %d characters", minPassword, maxPassword)
	}
	h := newHashed()
	h.Sum = h.sum(password)
	return h, nil
}

// sum normalises, since keyboards write one letter in several ways.
func (h hashed) sum(password string) []byte {
	// Left to the collector, the hash's memory would stay for minutes.
	defer debug.FreeOSMemory()
	return argon2.IDKey([]byte(norm.NFKC.String(password)), []byte(h.Salt), h.Passes, h.KiB, 1, 32)
}

func (h hashed) is(password string) bool {
	return subtle.ConstantTimeCompare(h.sum(password), h.Sum) == 1
}
