// Package update installs signed releases beside the running one, tries them,
// and goes back if they fail. See docs/updates.md.
package update

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"aead.dev/minisign"
)

// MaxBundle is the most bytes that a bundle may have.
const MaxBundle = 256 << 20

var errNotABundle = errors.New("this is not a Lintel bundle, which begins with a minisign signature")

// Bundle is a minisign signature followed by the archive that it signs. The
// signature's trusted comment describes the release, so that can be believed
// before the archive has arrived.
type Bundle struct {
	Release
	// Size is the archive's.
	Size int64

	signature []byte
	signer    minisign.PublicKey
	archive   io.Reader
}

// Open reads the start of a bundle, and fails unless one of the keys has signed it.
func Open(r io.Reader, keys Keys) (*Bundle, error) {
	const signatureLines = 4
	lines := bufio.NewReader(r)
	b := &Bundle{archive: lines}
	for range signatureLines {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) || errors.Is(err, bufio.ErrBufferFull) {
			return nil, errNotABundle
		} else if err != nil {
			return nil, fmt.Errorf("reading the bundle: %w", err)
		}
		b.signature = append(b.signature, line...)
	}
	var s minisign.Signature
	if s.UnmarshalText(b.signature) != nil {
		return nil, errNotABundle
	}
	var trusted bool
	if b.signer, trusted = keys.signerOf(s); !trusted {
		return nil, fmt.Errorf("no key that is trusted here has signed the bundle; it claims the key %016X", s.KeyID)
	}
	if s.Algorithm != minisign.HashEdDSA {
		return nil, errors.New("the bundle has a legacy signature; sign it with minisign 0.10 or later, and without -l")
	}
	return b, b.describe(s.TrustedComment)
}

var commentForm = regexp.MustCompile(`^lintel (\S+) ([\w.-]+) (\w+) (\d{1,18})$`)

func (b *Bundle) describe(comment string) error {
	parts := commentForm.FindStringSubmatch(comment)
	if parts == nil || rank(parts[1]) == nil {
		return fmt.Errorf("the signature's trusted comment is %q, and not such as \"lintel v1.2.0 debian12 arm64 BYTES\"; make the bundle with `make bundle`", comment)
	}
	b.Release = Release{Version: parts[1], System: parts[2], Arch: parts[3]}
	if b.Size, _ = strconv.ParseInt(parts[4], 10, 64); b.Size > MaxBundle {
		return fmt.Errorf("the bundle has %d MB, and may have %d", b.Size>>20, MaxBundle>>20)
	}
	return nil
}

// Bytes reads the whole bundle, from its start, and checks no more of it.
func (b *Bundle) Bytes() io.Reader { return io.MultiReader(bytes.NewReader(b.signature), b.archive) }

// copyArchive fails unless what it has copied is what was signed.
func (b *Bundle) copyArchive(w io.Writer) error {
	hashed := minisign.NewReader(io.LimitReader(b.archive, b.Size+1))
	switch copied, err := io.Copy(w, hashed); {
	case err != nil:
		return fmt.Errorf("copying the bundle: %w", err)
	case copied < b.Size:
		return fmt.Errorf("the bundle ends after %d of its %d bytes; fetch it again", copied, b.Size)
	case !hashed.Verify(b.signer, b.signature):
		return errors.New("the bundle has been damaged or altered since it was signed; fetch it again")
	}
	return nil
}
