package store

import (
	"cmp"
	"crypto/cipher"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
)

// sealedBucket holds values as JSON, encrypted under the key of the whole
// installation. The bucket comes to be with its first value.
type sealedBucket[T any] struct {
	path string
	aead cipher.AEAD
	name string
}

func (s sealedBucket[T]) bound(key []byte) []byte { return append([]byte(s.name+"/"), key...) }

func (s sealedBucket[T]) seal(key []byte, value T) ([]byte, error) {
	plain, err := json.Marshal(value)
	return s.aead.Seal(nil, nil, plain, s.bound(key)), err
}

func (s sealedBucket[T]) open(key, sealed []byte) (value T, err error) {
	plain, err := s.aead.Open(nil, nil, sealed, s.bound(key))
	if err != nil {
		return value, fmt.Errorf("one of the %s in %s is %w", s.name, s.path, ErrDamaged)
	}
	return value, json.Unmarshal(plain, &value)
}

// Table is a few encrypted values by key, such as accounts or cameras.
type Table[T any] struct {
	sealedBucket[T]
	people *People
}

// NewTable returns the table of that name, which lies beside the people.
func NewTable[T any](p *People, name string) Table[T] {
	return Table[T]{sealedBucket[T]{filepath.Join(p.dir, peopleFile), p.keys.Site, name}, p}
}

// All reads the table. With ErrDamaged it still returns what could be read.
func (t Table[T]) All() (map[string]T, error) {
	all := map[string]T{}
	return all, t.people.view(func(tx *txn) (damage error) {
		clear(all)
		failure := tx.each(t.name, "", func(key, sealed []byte) error {
			if value, err := t.open(key, sealed); err == nil {
				all[string(key)] = value
			} else {
				damage = err
			}
			return nil
		})
		return cmp.Or(failure, damage)
	})
}

// Change deletes some keys and then sets others, all or nothing.
func (t Table[T]) Change(remove []string, set map[string]T) error {
	return t.people.update(func(tx *txn) error { return t.change(tx, remove, set) })
}

func (t Table[T]) change(tx *txn, remove []string, set map[string]T) error {
	for _, key := range remove {
		if err := tx.delete(t.name, key); err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(set)) {
		sealed, err := t.seal([]byte(key), set[key])
		if err == nil {
			err = tx.put(t.name, key, sealed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Put sets one key.
func (t Table[T]) Put(key string, value T) error { return t.Change(nil, map[string]T{key: value}) }
