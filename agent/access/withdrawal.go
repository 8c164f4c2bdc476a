package access

import (
	"bytes"
	"encoding/json"

	"lintel/store"
)

// withdrawal is what was taken from a permit while an update that converts the data
// was on trial. If that goes back, the release before takes it again, so its keys keep their meaning.
type withdrawal struct {
	Groups  []string `json:"groups"`
	Doors   []string `json:"doors"`
	Cards   []Card   `json:"cards"`
	PIN     bool     `json:"pin"`
	Suspend bool     `json:"suspend"`
	// Consent is the entry by which theirs was withdrawn.
	Consent Consent `json:"consent,omitzero"`
}

func (w withdrawal) from(p Permit) Permit {
	p.Groups, p.Doors, p.Cards = without(p.Groups, w.Groups...), without(p.Doors, w.Doors...), without(p.Cards, w.Cards...)
	if p.Suspended = p.Suspended || w.Suspend; w.PIN {
		p.PIN = PIN{}
	}
	if w.Consent.Withdrawn && !p.ConsentWithdrawn() {
		p = p.withConsent(w.Consent)
	}
	return p
}

// withdraw stores a change that the store has refused as frozen, if all it does is take from one person.
func (b *Book) withdraw(c change, batch store.Batch) error {
	if c.create != nil || c.site != nil || len(c.permits) != 1 {
		return store.ErrFrozen
	}
	for id, p := range c.permits {
		old := b.current(id)
		w := withdrawal{without(old.Groups, p.Groups...), without(old.Doors, p.Doors...), without(old.Cards, p.Cards...), p.PIN.Hash == nil, p.Suspended, Consent{}}
		if p.ConsentWithdrawn() {
			w.Consent = LatestConsent(p.Consents)
		}
		if left, _ := json.Marshal(w.from(old)); bytes.Equal(left, batch.Permits[id]) {
			note, err := json.Marshal(w)
			if err != nil {
				return err
			}
			return b.people.Withdraw(id, left, note)
		}
	}
	return store.ErrFrozen
}

func (b *Book) withdrawAgain(id string, note []byte) error {
	var w withdrawal
	if json.Unmarshal(note, &w) != nil {
		w.Suspend = true // What was taken is not known.
	}
	return b.commit(change{permits: map[string]Permit{id: w.from(b.current(id))}})
}
