package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lintel/face"
	"lintel/store/keyring"
)

// Holding reads a person, or fails with ErrNotFound or ErrDamaged.
func (r Replica) Holding(id string) (h Holding, err error) {
	err = r.p.view(func(t *txn) error {
		if h.Person, err = r.p.decrypt(id, t.get(peopleBucket, id), new([]byte)); err != nil {
			return err
		}
		h.Lacking = r.personal(t, lackingBucket, id)
		if key := id + permitSuffix; t.get(permitsBucket, key) != nil {
			h.Permit, err = r.p.unseal(id, []byte(key), t.get(permitsBucket, key), nil)
		}
		return err
	})
	return h, err
}

// Policy reads the policy, or fails with ErrNotFound or ErrDamaged.
func (r Replica) Policy() (policy []byte, err error) {
	err = r.p.view(func(t *txn) error {
		sealed := t.get(permitsBucket, keyring.SiteID)
		if sealed == nil {
			return notFound("the policy")
		}
		if policy, err = r.p.keys.Site.Open(nil, nil, sealed, []byte(keyring.SiteID)); err != nil {
			return fmt.Errorf("the policy is %w", ErrDamaged)
		}
		return nil
	})
	return policy, err
}

// Note reads one. It is nil if there is none, or it cannot be read.
func (r Replica) Note(id string) (value []byte, err error) {
	err = r.p.view(func(t *txn) error {
		// Every record is looked up by its note first, so this counts for its other pages too.
		t.db.sweep(t.tx).add(sweepWindow / 64)
		if value = r.personal(t, personNotesBucket, id); value == nil {
			value = r.shared(t, id)
		}
		return nil
	})
	return value, err
}

// SiteNote reads one that is not personal. It is nil if there is none, and ErrDamaged if it cannot be read.
func (r Replica) SiteNote(id string) (value []byte, err error) {
	err = r.p.view(func(t *txn) error {
		if value = r.shared(t, id); value == nil && t.get(siteNotesBucket, noteKey(siteNotesBucket, id)) != nil {
			return fmt.Errorf("this device's record of its site is %w", ErrDamaged)
		}
		return nil
	})
	return value, err
}

// EachNote hands fn those that can be read. fn must not use the store.
func (r Replica) EachNote(fn func(id string, value []byte)) error {
	visit := func(bucket string, read func(t *txn, id string) []byte) error {
		return r.eachID(bucket, func(t *txn, id string) {
			if value := read(t, id); value != nil {
				fn(id, value)
			}
		})
	}
	return cmp.Or(visit(siteNotesBucket, r.shared), visit(personNotesBucket, func(t *txn, id string) []byte { return r.personal(t, personNotesBucket, id) }))
}

func (r Replica) shared(t *txn, id string) []byte {
	key := noteKey(siteNotesBucket, id)
	value, _ := r.p.keys.Site.Open(nil, nil, t.get(siteNotesBucket, key), []byte(key))
	return value
}

func (r Replica) personal(t *txn, bucket, id string) []byte {
	key := noteKey(bucket, id)
	value, _ := r.p.unseal(id, []byte(key), t.get(bucket, key), nil)
	return value
}

func (r Replica) eachID(bucket string, fn func(t *txn, id string)) error {
	return r.p.view(func(t *txn) error {
		return t.each(bucket, "", func(key, _ []byte) error {
			fn(t, strings.TrimSuffix(string(key), noteKey(bucket, "")))
			return nil
		})
	})
}

// IDs lists the people, and those whose personal note has outlived them.
func (r Replica) IDs() ([]string, error) { return r.idsIn(peopleBucket, personNotesBucket) }

// Lacking lists the people who have a note of crops that are lacking.
func (r Replica) Lacking() ([]string, error) { return r.idsIn(lackingBucket) }

func (r Replica) idsIn(buckets ...string) (ids []string, err error) {
	for _, bucket := range buckets {
		err = cmp.Or(err, r.eachID(bucket, func(_ *txn, id string) { ids = append(ids, id) }))
	}
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// Keys counts those that were ever made.
func (r Replica) Keys() uint64 { return r.p.keys.Size() }

// Erased reports whether the person's key has been destroyed, and was made after that many Keys.
func (r Replica) Erased(id string, since uint64) bool {
	_, at, _ := r.p.keys.Find(id)
	_, err := r.p.keys.Cipher(id)
	return errors.Is(err, ErrNotFound) && uint64(at) >= since
}

// EncodeTemplate writes a template for another device.
func EncodeTemplate(t Template) []byte { return encodePerson(Person{Templates: []Template{t}}) }

// DecodeTemplate reads what EncodeTemplate wrote.
func DecodeTemplate(record []byte) (Template, error) {
	const created, id, embedding, added, traits, count = 1, 2, 4, 5, 7, 8 // places among the fields
	var sizes []int
	rest := record
	for len(rest) > 0 && len(sizes) < count {
		size, n := binary.Uvarint(rest)
		if n <= 0 || size > uint64(len(rest)-n) {
			break
		}
		sizes, rest = append(sizes, int(size)), rest[n+int(size):]
	}
	if len(sizes) != count || len(rest) > 0 || sizes[created] != 8 || sizes[id] != idSize || sizes[added] != 8 ||
		sizes[embedding] < 7 || (sizes[embedding]-4)%3 != 0 || sizes[traits] < len(encodeTraits(face.Traits{})) {
		return Template{}, errors.New("the template is not in a form that this release knows")
	}
	return decodePerson("", record).Templates[0], nil
}

// IsID reports whether NewID could have made id with that prefix.
func IsID(id, prefix string) bool {
	return len(id) == idSize && strings.HasPrefix(id, prefix) && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz234567") == ""
}
