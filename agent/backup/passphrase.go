package backup

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"lintel/secret"
)

const (
	minPassphrase     = 12
	maxPassphraseFile = 4096
)

// ReadPassphrase gives the same for a line however an editor saved it: the
// spaces around it do not count, nor does the way that its accents and spaces are encoded.
func ReadPassphrase(file io.Reader) (none secret.Text, _ error) {
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, encodings.BOMOverride(transform.Nop)), maxPassphraseFile+1))
	switch line := strings.TrimSpace(string(content)); {
	case err != nil:
		return none, err
	case len(content) > maxPassphraseFile:
		return none, fmt.Errorf("the passphrase is longer than %d bytes; is this the right file?", maxPassphraseFile)
	case line == "":
		return none, errors.New("no passphrase was given")
	case strings.ContainsAny(line, "\r\n"):
		return none, errors.New("the passphrase must be one line, with nothing else beside it")
	case strings.ContainsFunc(line, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && r != '\t' }):
		return none, errors.New("the passphrase is not plain text; save it as UTF-8")
	default:
		return secret.New(norm.NFC.String(strings.ReplaceAll(line, "\u00a0", " "))), nil
	}
}

// CheckPassphrase refuses one that is too short to lock a new backup with.
func CheckPassphrase(passphrase secret.Text) error {
	if utf8.RuneCountInString(passphrase.Reveal()) < minPassphrase {
		return fmt.Errorf("whoever gets the file can guess at leisure, so the passphrase needs %d characters or more; five random words do well", minPassphrase)
	}
	return nil
}
