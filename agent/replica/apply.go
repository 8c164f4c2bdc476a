package replica

import (
	"errors"

	"lintel/agent/access"
	"lintel/agent/fleet"
	"lintel/store"
)

// Receipt tells what has come from the site. Its lists are of people's ids.
type Receipt struct {
	Added, Changed, Erased []string
	Policy, Lockdown       bool
}

// Apply makes records count, and then stores them in one transaction. So a
// removal or a lockdown holds at the door even on a full disk.
func (r *Replica) Apply(changes []fleet.Change) error {
	err := r.apply(changes)
	for _, c := range changes {
		if err == nil {
			r.unstored.Delete(c.ID)
		} else {
			r.unstored.Store(c.ID, c.Kept)
		}
	}
	return err
}

func (r *Replica) apply(changes []fleet.Change) error {
	var d store.Delivery
	var receipt Receipt
	var unread error
	for _, c := range changes {
		facts, note := access.Facts(c.Facts), store.Note{ID: noteOf(c.ID), Value: c.Kept}
		if _, differs := r.unstored.Load(c.ID); differs {
			c.Same = false // It is what the disk has, and memory has gone ahead.
		}
		switch {
		case isPerson(c.ID) && (c.Erased || !c.Same && len(facts) == 0):
			if !c.Erased {
				note.Value = nil // There is no key left to seal it under.
			}
			if _, enrolled := r.gallery.Get(c.ID); enrolled {
				receipt.Erased = append(receipt.Erased, c.ID)
			}
			r.book.Forget(c.ID)
			d.Erase = append(d.Erase, c.ID)
		case isPerson(c.ID):
			if note.Personal = true; !c.Same {
				unread = errors.Join(unread, r.takePerson(c.ID, facts, &d, &receipt))
			}
		case c.ID == policyID && !c.Same:
			d.Policy, receipt.Policy = r.book.SetPolicy(facts), true
		case c.ID == textsID && !c.Same:
			d.Policy = r.book.SetTexts(facts)
		case c.ID == lockdownID && (!c.Same || facts != nil): // The same may have counted here without being stored.
			was, state := r.LockedDown(), facts[lockdownFact]
			r.lockdown.Store(&state)
			d.Notes, receipt.Lockdown = append(d.Notes, store.Note{ID: lockdownNote, Value: state}), was != r.LockedDown()
		}
		d.Notes = append(d.Notes, note)
	}
	r.gallery.Replica().Set(d.People, d.Erase)
	if unread != nil {
		return unread
	}
	r.receiving.Store(true)
	err := r.disk.Receive(d)
	r.receiving.Store(false)
	if r.Received(receipt); len(d.People) > 0 {
		r.Wake()
	}
	return err
}

func (r *Replica) takePerson(id string, facts access.Facts, d *store.Delivery, receipt *Receipt) error {
	old, err := r.disk.Holding(id)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrDamaged) {
		err = nil
	}
	if _, enrolled := r.gallery.Get(id); enrolled {
		receipt.Changed = append(receipt.Changed, id)
	} else {
		receipt.Added = append(receipt.Added, id)
	}
	h := personOf(id, facts, old)
	h.Permit = r.book.SetPermit(id, facts)
	d.People = append(d.People, h)
	return err
}
