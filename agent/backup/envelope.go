// Package backup is the file that `lintel backup` writes: a tar archive of a
// data folder, in age's encryption under a passphrase.
package backup

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime/debug"
	"strings"

	"filippo.io/age"

	"lintel/secret"
)

const (
	// scrypt takes 1 KiB times two to this power: 128 MiB, which a board of 1 GB can spare beside the daemon.
	workFactor = 17
	// maxWorkFactor is what the age program chooses.
	maxWorkFactor = 18

	magic = "age-encryption.org/v1\n"
)

var (
	// ErrPassphrase is all that can be known of a wrong one.
	ErrPassphrase = errors.New("the passphrase is wrong, or the file's first lines have been altered")
	// ErrDamaged means that the file is not as it was written.
	ErrDamaged = errors.New("the backup is cut short or has been altered; copy it again, or use another")
	// ErrNotBackup means that the file is something else.
	ErrNotBackup = errors.New("this is not a file that `lintel backup` wrote")
)

// IsEncrypted reports whether content begins as age's files do.
func IsEncrypted(content *bufio.Reader) bool {
	start, _ := content.Peek(len(magic))
	return string(start) == magic
}

// Encrypt returns a writer that must be closed for the file to be whole.
func Encrypt(file io.Writer, passphrase secret.Text) (io.WriteCloser, error) {
	recipient, err := age.NewScryptRecipient(passphrase.Reveal())
	if err != nil {
		return nil, err
	}
	recipient.SetWorkFactor(workFactor)
	defer debug.FreeOSMemory()
	return age.Encrypt(file, recipient)
}

// Decrypt returns a reader that gives only what it has authenticated, and io.EOF only at the true end.
func Decrypt(file io.Reader, passphrase secret.Text) (io.Reader, error) {
	identity, err := age.NewScryptIdentity(passphrase.Reveal())
	if err != nil {
		return nil, err
	}
	identity.SetMaxWorkFactor(maxWorkFactor)
	defer debug.FreeOSMemory()
	plain, err := age.Decrypt(file, identity)
	switch {
	case err == nil:
		return explained{plain}, nil
	case errors.As(err, new(*age.NoIdentityMatchError)):
		return nil, ErrPassphrase
	case strings.Contains(err.Error(), "work factor too large"):
		return nil, fmt.Errorf("opening the file would take more than %d MB of memory, so Lintel did not write it like this", 1<<(maxWorkFactor-10))
	}
	return nil, explain(err)
}

type explained struct{ io.Reader }

func (e explained) Read(p []byte) (int, error) {
	n, err := e.Reader.Read(p)
	return n, explain(err)
}

func explain(err error) error {
	if err == nil || err == io.EOF || errors.As(err, new(*fs.PathError)) { //nolint:errorlint // A wrapped EOF is a cut.
		return err
	}
	return ErrDamaged
}
