package osdp

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"lintel/secret"
	"lintel/store/durable"
)

// line is where a reader listens.
type line struct {
	Address int `json:"address"`
	Baud    int `json:"baud"`
}

func (l line) valid() bool {
	return l.Address >= 0 && l.Address < broadcast && slices.Contains(bauds, l.Baud)
}

// identity is what a panel may change in a reader.
type identity struct {
	line
	key secret.Text // in hexadecimal
}

// memory keeps the panel's changes in a file. Each holds until the setting
// that it replaced is edited, so whoever spoke last is obeyed.
type memory struct {
	file     string
	settings Settings
}

type record struct {
	Line line   `json:"line"`
	Key  string `json:"key"`
	// What the settings said when the record was written.
	SetLine    line   `json:"set_line"`
	SetKeyHash string `json:"set_key_hash"`
}

func (m memory) load() (identity, error) {
	set := identity{m.settings.line(), m.settings.Key}
	text, err := os.ReadFile(m.file)
	if errors.Is(err, fs.ErrNotExist) {
		return set, nil
	} else if err != nil {
		return identity{}, fmt.Errorf("cannot read the reader's key: %w", err)
	}

	var kept record
	badText := json.Unmarshal(text, &kept)
	id := identity{kept.Line, secret.New(kept.Key)}
	if _, badKey := parseKey(id.key); cmp.Or(badText, badKey) != nil || !id.valid() {
		// The cause is left out, as it may quote the key.
		return identity{}, fmt.Errorf("%s is damaged; restore it from a backup, or delete it and commission the reader again", m.file)
	}
	if set.Address != kept.SetLine.Address {
		id.Address = set.Address
	}
	if set.Baud != kept.SetLine.Baud {
		id.Baud = set.Baud
	}
	if !set.key.IsZero() && m.setKeyHash() != kept.SetKeyHash {
		id.key = set.key
	}
	if set.line != kept.SetLine || m.setKeyHash() != kept.SetKeyHash {
		// Or undoing the edit would revive an old key.
		return id, m.save(id)
	}
	return id, nil
}

func (m memory) save(id identity) error {
	text, err := json.Marshal(record{id.line, id.key.Reveal(), m.settings.line(), m.setKeyHash()})
	if err != nil {
		return err
	}
	if err := durable.Replace(m.file, text); err != nil {
		return fmt.Errorf("cannot save the reader's key and address: %w", err)
	}
	return nil
}

func (m memory) setKeyHash() string {
	key, _ := parseKey(m.settings.Key)
	hash := sha256.Sum256(key)
	return hex.EncodeToString(hash[:])
}
