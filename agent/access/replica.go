package access

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"lintel/agent/refusal"
)

// Replica is a book as a copy of a whole site's, whose changes the caller stores.
// Its other methods need Lock, and return what is to be stored.
type Replica struct{ b *Book }

// Replica returns that view of the book.
func (b *Book) Replica() Replica { return Replica{b} }

// Lock keeps all other changes out. It comes before the gallery's.
func (r Replica) Lock() { r.b.changing.Lock() }

// Unlock lets them in again.
func (r Replica) Unlock() { r.b.changing.Unlock() }

// SetPermit makes a person's facts count. A new PIN ends their lock-out, as it does where it was set.
func (r Replica) SetPermit(person string, f Facts) (record []byte) {
	p := f.Permit()
	if old := r.b.permits.of(person).PIN; !slices.Equal(old.Hash, p.PIN.Hash) {
		r.b.tries.forgive(personSuspect(person))
	}
	record = encode(p)
	r.b.set(person, p, record)
	return record
}

// Forget drops the permit of someone who is erased.
func (r Replica) Forget(person string) {
	r.b.set(person, Permit{}, nil)
	r.b.tries.forgive(personSuspect(person))
}

// SetPolicy makes the policy's facts count.
func (r Replica) SetPolicy(f Facts) (record []byte) {
	return r.setSite(func(site *siteRecord) { site.setPolicy(f) })
}

// SetTexts is SetPolicy for what TextFacts gives.
func (r Replica) SetTexts(f Facts) (record []byte) {
	return r.setSite(func(site *siteRecord) { site.Texts = records[ConsentText](f, textPrefix) })
}

func (r Replica) setSite(edit func(*siteRecord)) []byte {
	site := r.b.site.clone()
	edit(site)
	r.b.setSite(*site)
	return encode(site)
}

// Clear forgets every permit, and the policy.
func (r Replica) Clear() {
	for _, person := range slices.Collect(maps.Keys(r.b.permits)) {
		r.Forget(person)
	}
	r.b.setSite(siteRecord{})
}

// Clashes tells of each card that two managers have given to two people, and
// each name that they have given to two groups, rules or holidays.
func (b *Book) Clashes() (clashes []error) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	for _, card := range b.cards.Contested() {
		clashes = append(clashes, b.cardTaken(card))
	}
	return slices.Concat(clashes, twins(b.site.Groups), twins(b.site.Rules), twins(b.site.Holidays))
}

// cardTaken names those who hold a card.
func (b *Book) cardTaken(card Card) error {
	var names []string
	for _, holder := range b.cards.All(card) {
		name, _ := b.gallery.Name(holder)
		names = append(names, fmt.Sprintf("%q", name))
	}
	if len(names) > 1 {
		return refusal.Conflict.Errorf("%s hold the same card, which opens for none of them; take it from all but one", strings.Join(names, " and "))
	}
	return refusal.Conflict.Errorf("%s holds that card; take it from them first", names[0])
}

func twins[T record](list []T) (clashes []error) {
	first := map[string]string{}
	for _, r := range list {
		kind, id, name := r.key()
		if other, ok := first[strings.ToLower(name)]; ok {
			clashes = append(clashes, twinError(kind, name, other, id))
		}
		first[strings.ToLower(name)] = id
	}
	return clashes
}

func twinError(kind, name, id, otherID string) error {
	return refusal.Conflict.Errorf("two %ss are called %q; rename or remove one, giving its id in the place of the name: %s or %s", kind, name, id, otherID)
}
