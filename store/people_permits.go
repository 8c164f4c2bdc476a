package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"lintel/store/keyring"
)

// permitsBucket is keyed by person id, and holds the policy under keyring.SiteID. Each
// value is bound to its key with this suffix, so that it cannot pass for a person's record.
const (
	permitsBucket = "permits"
	permitSuffix  = "/permit"
)

// Batch is one change to who may enter. The store does not look into permits or the policy.
type Batch struct {
	// Create lists people from NewPerson.
	Create []Person
	// Permits are by person id. Each is sealed under its person's key.
	Permits map[string][]byte
	// Policy belongs to no one person. nil leaves it as it is.
	Policy []byte
}

// NewPerson is someone who is yet to be stored.
func NewPerson(name string) Person {
	return Person{ID: NewID("p"), Name: name, Created: time.Now().UTC()}
}

// Commit stores all of a batch or none.
func (p *People) Commit(b Batch) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	if err := p.mayChange(); err != nil {
		return err
	}
	// bbolt splits its pages only at the end, so keys out of order cost the square of their number.
	created := slices.SortedFunc(slices.Values(b.Create), func(x, y Person) int { return cmp.Compare(x.ID, y.ID) })
	ids := make([]string, len(created))
	for i := range created {
		ids[i] = created[i].ID
	}
	if err := p.keys.Add(ids...); err != nil {
		return fmt.Errorf("save the people's keys: %w", err)
	}
	return p.update(func(t *txn) error {
		for i := range created {
			if err := p.put(t, &created[i], nil); err != nil {
				return err
			}
		}
		for _, id := range slices.Sorted(maps.Keys(b.Permits)) {
			aead, err := p.keys.Cipher(id)
			if err != nil {
				return err
			}
			if err := t.putSealed(permitsBucket, aead, id+permitSuffix, b.Permits[id]); err != nil {
				return err
			}
		}
		if b.Policy == nil {
			return nil
		}
		return t.putSealed(permitsBucket, p.keys.Site, keyring.SiteID, b.Policy)
	})
}

// Permits hands each person's permit to fn, which must not keep it, and returns
// the policy. A damaged record hides no other: the error comes at the end.
func (p *People) Permits(fn func(id string, permit []byte) error) (policy []byte, err error) {
	err = p.view(func(t *txn) (damage error) {
		scratch := make([]byte, 0, 1024)
		failure := t.each(permitsBucket, "", func(key, sealed []byte) (err error) {
			if string(key) == keyring.SiteID {
				if policy, err = p.keys.Site.Open(nil, nil, sealed, key); err != nil {
					damage = fmt.Errorf("the access rules in %s are %w; restore the data folder from a backup, or enter them again", peopleFile, ErrDamaged)
				}
				return nil
			}
			id := string(key[:min(idSize, len(key))])
			permit, err := p.unseal(id, key, sealed, scratch)
			if err == nil {
				return fn(id, permit)
			} else if !errors.Is(err, ErrNotFound) {
				damage = cmp.Or(damage, err)
			}
			return nil
		})
		return cmp.Or(failure, damage)
	})
	return policy, err
}
