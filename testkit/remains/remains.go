// Package remains searches a data folder as would someone who has the master key
// and this source. It uses nothing of package store, and trusts no file's layout,
// so a free page, a log or a file that was set aside is read like any other bytes.
package remains

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	idSize, seedSize, nonceSize = 16, 32, 12
	// longest is how much is read of a sealed value, whose end nothing marks.
	longest = 48 << 10
)

// ids are those from which keys are derived: a person's, or one of the installation's.
var ids = regexp.MustCompile(`p[a-z2-7]{15}|lintel [a-z0-9 ]{9}`)

// unlisted have keys that come from the master key alone.
var unlisted = []string{"lintel site key1", "lintel audit key"}

// Piece is some bytes, and where they were found.
type Piece struct {
	Place   string
	Content []byte
}

// Haul is all that can be read.
type Haul struct {
	// Pieces are each file as it is, and then each value that a key opened.
	Pieces []Piece
	// Seeds are by id.
	Seeds map[string][]byte

	master                   []byte
	files, size, keys, tries int
}

func (h *Haul) String() string {
	return fmt.Sprintf("%d files of %d bytes, %d keys, each tried at %d places, %d values opened", h.files, h.size, h.keys, h.tries, len(h.Pieces)-h.files)
}

// Search tries every key that the folder gives away at every offset of every file.
func Search(tb testing.TB, dir string) *Haul {
	master, err := os.ReadFile(filepath.Join(dir, "keys", "master.key"))
	require.NoError(tb, err)
	h := &Haul{master: master, Seeds: map[string][]byte{}}
	require.NoError(tb, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		h.Pieces = append(h.Pieces, Piece{path, slices.Concat([]byte(path), content)})
		h.files, h.size = h.files+1, h.size+len(content)
		return err
	}))

	// What one key opens may hold the seed of another.
	tried := map[string]bool{}
	for looked := 0; looked < len(h.Pieces); looked++ {
		for _, key := range h.keysIn(h.Pieces[looked].Content) {
			if !tried[string(key)] {
				tried[string(key)], h.keys = true, h.keys+1
				h.open(tb, key)
			}
		}
	}
	return h
}

// keysIn takes whatever follows an id for its seed, if the check after that bears it out.
func (h *Haul) keysIn(content []byte) (keys [][]byte) {
	for _, id := range unlisted {
		keys = append(keys, h.Key(id, make([]byte, seedSize)))
	}
	for at := 0; ; at++ {
		found := ids.FindIndex(content[at:])
		if found == nil || at+found[1]+seedSize+idSize > len(content) {
			return keys
		}
		at += found[0]
		id, seed := string(content[at:][:idSize]), content[at+idSize:][:seedSize]
		if sum := h.derive(id, seed); bytes.HasPrefix(content[at+idSize+seedSize:], sum[32:48]) {
			if keys = append(keys, sum[:32]); !bytes.Equal(seed, make([]byte, seedSize)) {
				h.Seeds[id] = seed
			}
		}
	}
}

// Key is the one that a seed gives.
func (h *Haul) Key(id string, seed []byte) []byte { return h.derive(id, seed)[:32] }

func (h *Haul) derive(id string, seed []byte) []byte {
	mac := hmac.New(sha512.New, h.master)
	mac.Write([]byte(id))
	mac.Write(seed)
	return mac.Sum(nil)
}

// open takes each offset for the start of a nonce. GCM encrypts by counter, so a
// value can be read without its length, its tag or what it was bound to, and
// even if its end has been overwritten.
func (h *Haul) open(tb testing.TB, key []byte) {
	block, err := aes.NewCipher(key)
	require.NoError(tb, err)
	h.tries = 0
	counter, pad := make([]byte, aes.BlockSize), make([]byte, aes.BlockSize)
	counter[aes.BlockSize-1] = 2
	for _, file := range h.Pieces[:h.files] {
		for at := 0; at+nonceSize+aes.BlockSize <= len(file.Content); at++ {
			nonce, sealed := file.Content[at:][:nonceSize], file.Content[at+nonceSize:]
			if [nonceSize]byte(nonce) == [nonceSize]byte{} {
				continue
			}
			h.tries++
			copy(counter, nonce)
			block.Encrypt(pad, counter)
			for i := range pad {
				pad[i] ^= sealed[i]
			}
			if isPlain(pad) {
				plain := make([]byte, min(len(sealed), longest))
				cipher.NewCTR(block, counter).XORKeyStream(plain, sealed[:len(plain)])
				h.Pieces = append(h.Pieces, Piece{fmt.Sprintf("%s, sealed at %d", file.Place, at), plain})
			}
		}
	}
}

// isPlain recognises the start of text or of a record, a crop, or a JPEG. One in
// 65,536 random blocks passes too, which costs only time.
func isPlain(start []byte) bool {
	var bits byte
	for _, b := range start {
		bits |= b
	}
	return bits < 0x80 || bytes.HasPrefix(start, []byte{0, 0, 0}) || bytes.HasPrefix(start, []byte{0xff, 0xd8, 0xff}) || bytes.HasPrefix(start, []byte(`{"`))
}

// Find lists the places that hold something: as it is, in lower case, in hexadecimal or in base64.
func Find(pieces []Piece, sought []byte) (places []string) {
	forms := [][]byte{sought, bytes.ToLower(sought), hex.AppendEncode(nil, sought)}
	for skip := range 3 { // as it may lie anywhere in a longer value
		whole := sought[skip:][:(len(sought)-skip)/3*3]
		forms = append(forms, base64.StdEncoding.AppendEncode(nil, whole), base64.URLEncoding.AppendEncode(nil, whole))
	}
	for _, p := range pieces {
		if slices.ContainsFunc(forms, func(form []byte) bool { return bytes.Contains(p.Content, form) }) {
			places = append(places, p.Place)
		}
	}
	return places
}
