package store

import (
	"bytes"
	"fmt"
	"slices"

	bolt "go.etcd.io/bbolt"

	"lintel/store/keyring"
)

// txn is the only way into people.db. A bucket comes to be with its first
// value. What get and each give is valid until the transaction ends.
type txn struct {
	db *database
	tx *bolt.Tx
	// tally and records are those of a transaction that writes.
	tally   *tally
	records []record
}

// record is one write: a sealed value, or nil for a deletion.
type record struct {
	bucket     string
	key, value []byte
}

func (t *txn) get(bucket, key string) []byte {
	if b := t.tx.Bucket([]byte(bucket)); b != nil {
		return b.Get([]byte(key))
	}
	return nil
}

// each visits, in order, the keys that begin with prefix. fn must not write.
func (t *txn) each(bucket, prefix string, fn func(key, value []byte) error) error {
	return t.scan(bucket, prefix, prefix, fn)
}

// scan is each, from a key on.
func (t *txn) scan(bucket, prefix, from string, fn func(key, value []byte) error) error {
	b := t.tx.Bucket([]byte(bucket))
	if b == nil {
		return nil
	}
	cursor, pages := b.Cursor(), t.db.sweep(t.tx)
	for key, value := cursor.Seek([]byte(from)); key != nil && bytes.HasPrefix(key, []byte(prefix)); key, value = cursor.Next() {
		pages.count(value)
		if err := fn(key, value); err != nil {
			return err
		}
	}
	return nil
}

// put stores a value that is already sealed, and not empty.
func (t *txn) put(bucket, key string, value []byte) error {
	return t.apply(record{bucket, []byte(key), value})
}

func (t *txn) delete(bucket, key string) error { return t.apply(record{bucket, []byte(key), nil}) }

// deleteAll deletes the keys that begin with prefix.
func (t *txn) deleteAll(bucket, prefix string) error {
	var keys []string
	err := t.each(bucket, prefix, func(key, _ []byte) error { keys = append(keys, string(key)); return nil })
	for i := 0; i < len(keys) && err == nil; i++ {
		err = t.delete(bucket, keys[i])
	}
	return err
}

func (t *txn) apply(r record) error {
	old := t.get(r.bucket, string(r.key))
	if r.value == nil && old == nil {
		return nil
	}
	if r.value != nil && len(r.value) == 0 || r.logged() > maxFrame {
		return fmt.Errorf("a record of the %s must have from 1 byte to %d MB", r.bucket, maxFrame>>20)
	}
	t.tally.replace(old, r)
	b, err := t.tx.CreateBucketIfNotExists([]byte(r.bucket))
	if err != nil {
		return err
	}
	t.records = append(t.records, r)
	if r.value == nil {
		return b.Delete(r.key)
	}
	return b.Put(r.key, r.value)
}

// Changed says what one transaction wrote.
type Changed struct {
	// People are the ids of those whose record or permit was written or deleted.
	People []string
	Policy bool
}

func (t *txn) changed() (c Changed) {
	for _, r := range t.records {
		if r.bucket == permitsBucket && string(r.key) == keyring.SiteID {
			c.Policy = true
		} else if r.bucket == peopleBucket || r.bucket == permitsBucket {
			c.People = append(c.People, string(r.key[:idSize]))
		}
	}
	slices.Sort(c.People)
	c.People = slices.Compact(c.People)
	return c
}
