package access

import (
	"bytes"
	"slices"
)

// RevokeAs keeps a restored book from undoing what a later one has revoked:
// suspensions, consent, cards and PINs. It counts the people concerned.
func (b *Book) RevokeAs(later *Book) (int, error) {
	b.changing.Lock()
	defer b.changing.Unlock()
	narrowed := map[string]Permit{}
	for _, person := range b.gallery.People() {
		if _, known := later.gallery.Name(person.ID); !known {
			continue
		}
		then, now := b.current(person.ID), later.current(person.ID)
		p := then
		if now.Lost {
			// It says nothing of what they held, which is to be looked over before they are resumed.
			p.Suspended, p.Lost = true, true
			narrowed[person.ID] = p
			continue
		}
		p.Suspended = then.Suspended || now.Suspended
		p.Cards = slices.DeleteFunc(slices.Clone(then.Cards), func(c Card) bool { return !slices.Contains(now.Cards, c) })
		if then.PIN.Hash != nil && !bytes.Equal(then.PIN.Hash, now.PIN.Hash) {
			p.PIN = now.PIN
		}
		if now.ConsentWithdrawn() && !then.ConsentWithdrawn() {
			p = p.withConsent(LatestConsent(now.Consents))
		}
		if p.Suspended != then.Suspended || p.ConsentWithdrawn() != then.ConsentWithdrawn() || len(p.Cards) != len(then.Cards) || !bytes.Equal(p.PIN.Hash, then.PIN.Hash) {
			narrowed[person.ID] = p
		}
	}
	if len(narrowed) == 0 {
		return 0, nil
	}
	return len(narrowed), b.commit(change{permits: narrowed})
}
