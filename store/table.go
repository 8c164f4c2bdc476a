package store

import (
	"crypto/cipher"
	"encoding/json"
	"fmt"

	bolt "go.etcd.io/bbolt"
)

// sealedBucket holds values as JSON, encrypted under the key of the whole
// installation. The bucket comes to be with its first value.
type sealedBucket[T any] struct {
	db   *database
	aead cipher.AEAD
	name string
}

func (s sealedBucket[T]) bound(key []byte) []byte { return append([]byte(s.name+"/"), key...) }

func (s sealedBucket[T]) seal(key []byte, value T) ([]byte, error) {
	plain, err := json.Marshal(value)
	return s.aead.Seal(nil, nil, plain, s.bound(key)), err
}

func (s sealedBucket[T]) put(b *bolt.Bucket, key []byte, value T) error {
	sealed, err := s.seal(key, value)
	if err != nil {
		return err
	}
	return b.Put(key, sealed)
}

func (s sealedBucket[T]) open(key, sealed []byte) (value T, err error) {
	plain, err := s.aead.Open(nil, nil, sealed, s.bound(key))
	if err != nil {
		return value, fmt.Errorf("one of the %s in %s is %w", s.name, s.db.path, ErrDamaged)
	}
	return value, json.Unmarshal(plain, &value)
}

// Table is a few encrypted values by key, such as accounts or cameras.
type Table[T any] struct{ sealedBucket[T] }

// NewTable returns the table of that name, which lies beside the people.
func NewTable[T any](p *People, name string) Table[T] {
	return Table[T]{sealedBucket[T]{p.db, p.keys.site, name}}
}

// All reads the table. With ErrDamaged it still returns what could be read.
func (t Table[T]) All() (map[string]T, error) {
	all := map[string]T{}
	return all, t.db.viewBucket(t.name, func(b *bolt.Bucket) (damage error) {
		cursor := b.Cursor()
		for key, sealed := cursor.First(); key != nil; key, sealed = cursor.Next() {
			if value, err := t.open(key, sealed); err == nil {
				all[string(key)] = value
			} else {
				damage = err
			}
		}
		return damage
	})
}

// Change deletes some keys and then sets others, all or nothing.
func (t Table[T]) Change(remove []string, set map[string]T) error {
	return t.db.updateBucket(t.name, func(b *bolt.Bucket) error {
		for _, key := range remove {
			if err := b.Delete([]byte(key)); err != nil {
				return err
			}
		}
		for key, value := range set {
			if err := t.put(b, []byte(key), value); err != nil {
				return err
			}
		}
		return nil
	})
}

// Put sets one key.
func (t Table[T]) Put(key string, value T) error { return t.Change(nil, map[string]T{key: value}) }
