package update

import (
	"cmp"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"aead.dev/minisign"
)

// Keys are the owner's public keys.
type Keys []minisign.PublicKey

// ReadKeys reads one or more of minisign's public keys, from a file that only root or this user can change.
func ReadKeys(file string) (Keys, error) {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no key is trusted to sign updates; copy your minisign public key to %s", file)
	} else if err != nil {
		return nil, err
	}
	if err := checkGuarded(file); err != nil {
		return nil, fmt.Errorf("the key in %s is not trusted: %w", file, err)
	}
	keys := parseKeys(string(text))
	if keys == nil {
		return nil, fmt.Errorf("%s holds no minisign public key, which is a line of 56 characters that begins with RW", file)
	}
	return keys, nil
}

func parseKeys(text string) (keys Keys) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		var key minisign.PublicKey
		if key.UnmarshalText([]byte(strings.TrimSpace(line))) == nil {
			keys = append(keys, key)
		}
	}
	return keys
}

// checkGuarded fails if another user could change what path leads to.
func checkGuarded(path string) error {
	if _, err := os.Stat(path); err != nil { // Links may go round in a circle.
		return err
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	for ; path != "/"; path = filepath.Dir(path) {
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		switch owner, mode := int(info.Sys().(*syscall.Stat_t).Uid), info.Mode(); {
		case owner != 0 && owner != os.Geteuid():
			return fmt.Errorf("%s is not root's; change its owner with chown", path)
		case mode&fs.ModeSymlink != 0:
			target, err := os.Readlink(path)
			if !filepath.IsAbs(target) {
				folder, _ := filepath.EvalSymlinks(filepath.Dir(path))
				target = filepath.Join(folder, target)
			}
			if err := cmp.Or(err, checkGuarded(target)); err != nil {
				return err
			}
		case mode&0o022 != 0 && (!mode.IsDir() || mode&fs.ModeSticky == 0):
			return fmt.Errorf("others may write to %s; stop that with chmod go-w", path)
		}
	}
	return nil
}

// signerOf returns the key that has signed a signature's trusted comment. The
// library checks that only together with the whole message.
func (keys Keys) signerOf(s minisign.Signature) (minisign.PublicKey, bool) {
	for _, key := range keys {
		raw, _ := base64.StdEncoding.DecodeString(key.String())
		public := raw[len(raw)-ed25519.PublicKeySize:]
		if key.ID() == s.KeyID && ed25519.Verify(public, slices.Concat(s.Signature[:], []byte(s.TrustedComment)), s.CommentSignature[:]) {
			return key, true
		}
	}
	return minisign.PublicKey{}, false
}
