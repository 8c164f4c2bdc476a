package store

import (
	"cmp"
	"crypto/cipher"
	"errors"
	"fmt"
	"slices"

	"lintel/store/keyring"
)

// The buckets of a replica. The first is sealed under the installation's key, and
// the others under each person's. A value is bound to its key, which ends in its bucket's name.
const (
	siteNotesBucket   = "fleet-site"
	personNotesBucket = "fleet-people"
	lackingBucket     = "fleet-crops"
)

// Replica is People as a copy of a whole site's: it takes people under the ids
// that others gave them, and no guard stops it. Beside them it keeps notes.
type Replica struct{ p *People }

// Replica returns that view of the people.
func (p *People) Replica() Replica { return Replica{p} }

// Watch has fn told of each change once it is stored. fn must not use the store.
func (r Replica) Watch(fn func(Changed)) {
	r.p.committing.Lock()
	defer r.p.committing.Unlock()
	r.p.afterCommit = fn
}

// Holding is all that is shared of one person.
type Holding struct {
	Person
	Permit []byte
	// Lacking is a note of the crops that are not here, or nil.
	Lacking []byte
}

// Note is a value that the store does not look into. nil deletes it.
type Note struct {
	ID    string
	Value []byte
	// Personal seals it under the key of the person of that id.
	Personal bool
}

// Delivery is one change that came from elsewhere.
type Delivery struct {
	People []Holding
	// Erase lists ids.
	Erase []string
	// Policy stays as it is if nil.
	Policy []byte
	Notes  []Note
}

// Receive stores all of a delivery or none, except that keys are destroyed
// first. It does so during an update's trial too: if that goes back, the notes do as well.
func (r Replica) Receive(d Delivery) error {
	p := r.p
	p.writing.Lock()
	defer p.writing.Unlock()
	if _, err := p.keys.Destroy(d.Erase...); err != nil {
		return fmt.Errorf("destroy the people's keys: %w", err)
	}
	// bbolt splits its pages only at the end, so keys out of order cost the square of their number.
	slices.SortFunc(d.People, func(a, b Holding) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortStableFunc(d.Notes, func(a, b Note) int { return cmp.Compare(a.ID, b.ID) })
	var keyless []string
	for _, h := range d.People {
		if _, err := p.keys.Cipher(h.ID); err != nil {
			keyless = append(keyless, h.ID)
		}
	}
	if err := p.keys.Add(keyless...); err != nil {
		return fmt.Errorf("save the people's keys: %w", err)
	}
	return p.convert(func(t *txn) (err error) {
		for _, id := range slices.Concat(d.Erase, keyless) {
			err = cmp.Or(err, t.deletePerson(id), r.putPersonal(t, personNotesBucket, id, nil), r.putPersonal(t, lackingBucket, id, nil))
		}
		for _, h := range d.People {
			err = cmp.Or(err, r.putHolding(t, h))
		}
		for _, n := range d.Notes {
			err = cmp.Or(err, r.putNote(t, n))
		}
		if d.Policy != nil {
			err = cmp.Or(err, t.putSealed(permitsBucket, p.keys.Site, keyring.SiteID, d.Policy))
		}
		return err
	})
}

func (r Replica) putHolding(t *txn, h Holding) error {
	aead, err := r.p.keys.Cipher(h.ID)
	if err != nil {
		return err
	}
	var orphans []string
	err = t.each(cropsBucket, h.ID, func(key, _ []byte) error {
		if !slices.ContainsFunc(h.Templates, func(t Template) bool { return h.ID+t.ID == string(key) }) {
			orphans = append(orphans, string(key))
		}
		return nil
	})
	for _, key := range orphans {
		err = cmp.Or(err, t.delete(cropsBucket, key))
	}
	return cmp.Or(err, r.p.put(t, &h.Person, nil), t.putSealed(permitsBucket, aead, h.ID+permitSuffix, h.Permit), r.putPersonal(t, lackingBucket, h.ID, h.Lacking))
}

func (r Replica) putNote(t *txn, n Note) error {
	personal, shared := n.Value, []byte(nil)
	if !n.Personal {
		personal, shared = nil, n.Value
	}
	return cmp.Or(r.putPersonal(t, personNotesBucket, n.ID, personal), t.putNote(siteNotesBucket, r.p.keys.Site, n.ID, shared))
}

func (r Replica) putPersonal(t *txn, bucket, id string, value []byte) (err error) {
	var aead cipher.AEAD
	if value != nil {
		if aead, err = r.p.keys.Cipher(id); err != nil {
			return err
		}
	}
	return t.putNote(bucket, aead, id, value)
}

func (t *txn) putNote(bucket string, aead cipher.AEAD, id string, value []byte) error {
	if value == nil {
		return t.delete(bucket, noteKey(bucket, id))
	}
	return t.putSealed(bucket, aead, noteKey(bucket, id), value)
}

func noteKey(bucket, id string) string { return id + "/" + bucket }

// Clear erases everyone, and the policy.
func (r Replica) Clear() error {
	ids, err := r.IDs()
	if err != nil {
		return err
	}
	return r.Receive(Delivery{Erase: ids, Policy: []byte("{}")})
}

// ClearNotes deletes all notes but those to keep, which are not personal.
func (r Replica) ClearNotes(keep ...string) error {
	return r.p.convert(func(t *txn) error {
		kept := map[string][]byte{}
		for _, id := range keep {
			if key := noteKey(siteNotesBucket, id); t.get(siteNotesBucket, key) != nil {
				kept[key] = slices.Clone(t.get(siteNotesBucket, key))
			}
		}
		err := cmp.Or(t.deleteAll(siteNotesBucket, ""), t.deleteAll(personNotesBucket, ""), t.deleteAll(lackingBucket, ""))
		for key, sealed := range kept {
			err = cmp.Or(err, t.put(siteNotesBucket, key, sealed))
		}
		return err
	})
}

// Complete gives a person's templates their crops, and replaces those templates
// and the note of what is lacking.
func (r Replica) Complete(id string, found []Enrolment, lacking []byte) (person Person, err error) {
	r.p.writing.Lock()
	defer r.p.writing.Unlock()
	if person, err = r.p.Get(id); err != nil {
		return person, err
	}
	aead, err := r.p.keys.Cipher(id)
	if err != nil {
		return person, err
	}
	return person, r.p.convert(func(t *txn) (err error) {
		for _, e := range found {
			if i := slices.IndexFunc(person.Templates, func(t Template) bool { return t.ID == e.Template.ID }); i >= 0 {
				person.Templates[i] = e.Template
				crop, unfit := encodeCrop(e.Crop)
				err = errors.Join(err, unfit, t.putSealed(cropsBucket, aead, id+e.Template.ID, crop))
			}
		}
		return cmp.Or(err, r.p.put(t, &person, nil), r.putPersonal(t, lackingBucket, id, lacking))
	})
}
