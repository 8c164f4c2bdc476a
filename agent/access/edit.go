package access

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"lintel/agent/gallery"
	"lintel/agent/refusal"
	"lintel/store"
)

const maxCards = 16

// Lists are a person's groups, doors and cards, as people write them.
type Lists struct {
	Groups []string `json:"groups,omitzero"`
	Doors  []string `json:"doors,omitzero"`
	Cards  []string `json:"cards,omitzero"`
}

// Edit changes a permit. What is nil stays as it is.
type Edit struct {
	// Person is an id.
	Person string `json:"-"`
	// Lists replace the permit's. Then come Remove and Add.
	Lists
	Remove    Lists   `json:"remove,omitzero"`
	Add       Lists   `json:"add,omitzero"`
	From      *string `json:"from,omitempty"`
	Until     *string `json:"until,omitempty"`
	Suspended *bool   `json:"suspended,omitempty"`
	// Consent adds an entry to their record.
	Consent *ConsentEdit `json:"consent,omitempty"`
}

// GobEncode uses JSON, since gob takes what is empty for nil.
func (e Edit) GobEncode() ([]byte, error) { return json.Marshal([]any{e.Person, e}) }

// GobDecode reads what GobEncode wrote.
func (e *Edit) GobDecode(data []byte) error { return json.Unmarshal(data, &[]any{&e.Person, e}) }

// Parts tells in words what an edit does. It names no card.
func (e Edit) Parts() (parts []string) {
	for i, l := range []Lists{e.Lists, e.Remove, e.Add} {
		sign := [...]string{"=", "-", "+"}[i]
		if l.Groups != nil {
			parts = append(parts, fmt.Sprintf("groups %s%q", sign, l.Groups))
		}
		if l.Doors != nil {
			parts = append(parts, fmt.Sprintf("doors %s%q", sign, l.Doors))
		}
		if l.Cards != nil {
			parts = append(parts, fmt.Sprintf("cards %s%d", sign, len(l.Cards)))
		}
	}
	if e.From != nil {
		parts = append(parts, "from "+cmp.Or(*e.From, "any time"))
	}
	if e.Until != nil {
		parts = append(parts, "until "+cmp.Or(*e.Until, "any time"))
	}
	if e.Suspended != nil {
		parts = append(parts, fmt.Sprint("suspended ", *e.Suspended))
	}
	if e.Consent != nil {
		parts = append(parts, e.Consent.String())
	}
	return parts
}

// Standing is a permit as people read it.
type Standing struct {
	Person    gallery.Person `json:"person"`
	Groups    []string       `json:"groups"`
	Doors     []string       `json:"doors"`
	Cards     []string       `json:"cards"`
	From      Date           `json:"from"`
	Until     Date           `json:"until"`
	Suspended bool           `json:"suspended"`
	// PIN is one of the three below.
	PIN       string `json:"pin"`
	LockedOut bool   `json:"locked_out"`
	// Consent is what the last of Consents comes to now.
	Consent  ConsentState `json:"consent"`
	Consents []Consent    `json:"consents"`
	// Withheld is whether their face goes unrecognised, for lack of it.
	Withheld bool `json:"withheld"`
}

// What a person's PIN is good for.
const (
	PINNone         = "none"
	PINSecondFactor = "second_factor"
	PINAlone        = "alone"
)

// Standing tells what the person of that id holds.
func (b *Book) Standing(person string) (Standing, error) {
	who, ok := b.gallery.Get(person)
	if !ok {
		return Standing{}, gallery.ErrNobody
	}
	return b.standing(who), nil
}

// Everyone tells what each person holds, in order of name.
func (b *Book) Everyone() iter.Seq[Standing] {
	return func(yield func(Standing) bool) {
		for _, who := range b.gallery.People() {
			if !yield(b.standing(who)) {
				return
			}
		}
	}
}

func (b *Book) standing(who gallery.Person) Standing {
	b.mu.RLock()
	defer b.mu.RUnlock()
	p, now := b.current(who.ID), time.Now().In(b.Zone)
	s := Standing{
		Person: who, Groups: []string{}, Doors: append([]string{}, p.Doors...), Cards: []string{}, From: p.From, Until: p.Until, Suspended: p.Suspended,
		PIN: PINNone, LockedOut: b.tries.locked(personSuspect(who.ID), time.Now()),
		Consent: LatestConsent(p.Consents).state(now), Consents: append([]Consent{}, p.Consents...), Withheld: b.withholds(p, now),
	}
	for _, id := range p.Groups {
		s.Groups = append(s.Groups, b.groupNames[id])
	}
	for _, card := range p.Cards {
		s.Cards = append(s.Cards, card.Reveal())
	}
	if p.PIN.Alone > 0 {
		s.PIN = PINAlone
	} else if p.PIN.Hash != nil {
		s.PIN = PINSecondFactor
	}
	return s
}

// Edit changes a person's permit.
func (b *Book) Edit(e Edit) (Standing, error) {
	b.changing.Lock()
	defer b.changing.Unlock()
	p, err := b.permit(e.Person)
	if err != nil {
		return Standing{}, err
	}
	return b.save(p, e, nil)
}

// Add lists a new person, who has no face yet, with the permit that e makes.
func (b *Book) Add(name string, e Edit) (Standing, error) {
	name, err := gallery.CleanName(name)
	if err != nil {
		return Standing{}, err
	}
	b.changing.Lock()
	defer b.changing.Unlock()
	person := store.NewPerson(name)
	e.Person = person.ID
	return b.save(Permit{}, e, []store.Person{person})
}

func (b *Book) save(p Permit, e Edit, create []store.Person) (Standing, error) {
	p, err := b.edited(p, e, b.groupID)
	if err != nil {
		return Standing{}, err
	}
	for _, card := range p.Cards {
		if holders := b.cards.All(card); len(holders) > 0 && !slices.Contains(holders, e.Person) {
			return Standing{}, b.cardTaken(card)
		}
	}
	if err := b.commit(change{create: create, permits: map[string]Permit{e.Person: p}}); err != nil {
		return Standing{}, err
	}
	return b.Standing(e.Person)
}

func (b *Book) permit(person string) (Permit, error) {
	if _, ok := b.gallery.Name(person); !ok {
		return Permit{}, gallery.ErrNobody
	}
	return b.current(person), nil
}

// current is a person's permit, less the groups that have been removed.
func (b *Book) current(person string) Permit {
	p := b.permits.of(person)
	p.Groups = slices.DeleteFunc(p.Groups, func(id string) bool { return b.groupNames[id] == "" })
	return p
}

// edited returns p as e changes it, and leaves p's own lists alone.
func (b *Book) edited(p Permit, e Edit, groupID func(name string) (string, error)) (Permit, error) {
	// A door that has left the configuration can still be kept, or taken away.
	had := p.Doors
	door := func(name string) (string, error) {
		if slices.Contains(had, name) {
			return name, nil
		}
		return b.Doors().Find(name)
	}
	var errs [6]error
	p.Groups, errs[0] = editList("group", p.Groups, e.Groups, e.Remove.Groups, e.Add.Groups, groupID)
	p.Doors, errs[1] = editList("door", p.Doors, e.Doors, e.Remove.Doors, e.Add.Doors, door)
	p.Cards, errs[2] = editList("card", p.Cards, e.Cards, e.Remove.Cards, e.Add.Cards, ParseCard)
	if e.From != nil {
		p.From, errs[3] = ParseDate(*e.From)
	}
	if e.Until != nil {
		p.Until, errs[4] = ParseDate(*e.Until)
	}
	if e.Suspended != nil {
		p.Suspended, p.Lost = *e.Suspended, p.Lost && *e.Suspended
	}
	if e.Consent != nil {
		p, errs[5] = b.consented(p, *e.Consent, time.Now())
	}
	switch p.From, p.Until = p.From.asStart(), p.Until.asEnd(); {
	case cmp.Or(errs[:]...) != nil:
		return p, cmp.Or(errs[:]...)
	case len(p.Cards) > maxCards:
		return p, refusal.Invalid.Errorf("a person may hold %d cards", maxCards)
	case p.Until != "" && p.Until < p.From && !strings.HasPrefix(string(p.From), string(p.Until)):
		return p, refusal.Invalid.Errorf("the permit would end (%s) before it begins (%s)", p.Until, p.From)
	}
	return p, nil
}

// editList refuses to remove what is not there: a slip must not pass for a revocation.
func editList[T comparable](noun string, list []T, set, remove, add []string, parse func(string) (T, error)) ([]T, error) {
	if len(set)+len(add) > maxRecords {
		return nil, refusal.TooLarge.Errorf("more than %d %ss are given", maxRecords, noun)
	}
	if list = slices.Clone(list); set != nil {
		list = nil
	}
	for _, text := range remove {
		item, err := parse(text)
		if err == nil && !slices.Contains(list, item) {
			err = refusal.Conflict.Errorf("the person does not have that %s, so nothing was changed; `lintel people show` lists what they have", noun)
		}
		if err != nil {
			return nil, err
		}
		list = without(list, item)
	}
	for _, text := range slices.Concat(set, add) {
		item, err := parse(text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list, nil
}
