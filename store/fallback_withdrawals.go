package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// A withdrawal's file lies in the fallback. Its name is this, a person's id, and an id of its own.
// The release before reads it, so it keeps its name and its sealing.
const withdrawalPrefix = "withdrawal-"

// Withdraw stores a permit that gives less than the one before, even where Commit
// answers ErrFrozen. If the fallback is put back, Withdrawals gives the note.
func (p *People) Withdraw(id string, permit, note []byte) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	if err := p.mayChange(); err != nil {
		return err
	}
	aead, err := p.keys.Cipher(id)
	if err != nil {
		return err
	}
	if fallback := fallbackIn(p.dir); fallback != "" {
		name, temp := withdrawalPrefix+id+NewID("w"), filepath.Join(fallback, "writing")
		if err := os.WriteFile(temp, aead.Seal(nil, nil, note, []byte(name)), 0o600); err != nil {
			return err
		}
		if err := renameDurably(temp, filepath.Join(fallback, name)); err != nil {
			return err
		}
	}
	return p.convert(func(t *txn) error { return t.putSealed(permitsBucket, aead, id+permitSuffix, permit) })
}

// Withdrawals hands fn the notes of what a restored fallback has undone, in no order,
// until AfterRestoring has been called. A note that cannot be read is nil.
func (p *People) Withdrawals(fn func(id string, note []byte) error) error {
	restored := filepath.Join(p.dir, restoredFolder)
	files, err := os.ReadDir(restored)
	for _, file := range files {
		ids, ok := strings.CutPrefix(file.Name(), withdrawalPrefix)
		if !ok || len(ids) < idSize {
			continue
		}
		sealed, err := os.ReadFile(filepath.Join(restored, file.Name()))
		if err != nil {
			return err
		}
		note, err := p.unseal(ids[:idSize], []byte(file.Name()), sealed, nil)
		if errors.Is(err, ErrNotFound) {
			continue // They have been removed since.
		}
		if err := fn(ids[:idSize], note); err != nil {
			return err
		}
	}
	return unlessAbsent(err)
}
