package access

import (
	"bytes"
	"encoding/json"
)

// afterAnyDate ends a date, so that a whole day, or none, sorts after what is narrower.
const afterAnyDate = "\xff"

// AddPermit adds the facts of a stored permit, which is nil for someone who has
// none. last is the person's facts as they were shared before.
func (f Facts) AddPermit(record []byte, last Facts) error {
	var p Permit
	if record != nil {
		if err := json.Unmarshal(record, &p); err != nil {
			return err
		}
	}
	f.SetPermit(p, last)
	return nil
}

// SetPermit is AddPermit for one that has been read.
func (f Facts) SetPermit(p Permit, last Facts) {
	cards := make([]string, len(p.Cards))
	for i, card := range p.Cards {
		cards[i] = card.Reveal()
	}
	f.setWords(last, "card/", cards)
	f.setWords(last, "group/", p.Groups)
	f.setWords(last, "door/", p.Doors)
	f["from"] = append(complement([]byte(p.From)), afterAnyDate...)
	f["until"] = []byte(p.Until + afterAnyDate)
	if !p.Suspended {
		f["active"] = []byte("yes")
	}
	if p.Lost {
		f["lost"] = []byte("yes") // Only resuming them deletes it.
	}
	if p.PIN.Hash != nil {
		f["pin"] = encode(p.PIN)
	}
	// The consents go whole, after the end of the last. A withdrawal has ended already.
	end := LatestConsent(p.Consents).Until + afterAnyDate
	if p.ConsentWithdrawn() {
		end = ""
	}
	f["consent"] = append([]byte(end+"\x00"), encode(p.Consents)...)
}

// Permit is the one that a person's facts make. What cannot be read gives nothing.
func (f Facts) Permit() Permit {
	date := func(key string) []byte { return bytes.TrimSuffix(f[key], []byte(afterAnyDate)) }
	p := Permit{Groups: f.words("group/"), Doors: f.words("door/"), From: Date(complement(date("from"))), Until: Date(date("until")), Suspended: f["active"] == nil, Lost: f["lost"] != nil}
	for _, text := range f.words("card/") {
		if card, err := ParseCard(text); err == nil {
			p.Cards = append(p.Cards, card)
		}
	}
	if json.Unmarshal(f["pin"], &p.PIN) != nil || p.PIN.Alone < 0 || p.PIN.Alone > maxPIN {
		p.PIN = PIN{}
	}
	if _, record, ok := bytes.Cut(f["consent"], []byte{0}); ok && json.Unmarshal(record, &p.Consents) != nil {
		p.Consents = Permit{}.WithdrawConsent().Consents
	}
	return p
}

// complement makes the later of two dates sort first.
func complement(text []byte) []byte {
	flipped := make([]byte, len(text))
	for i, b := range text {
		flipped[i] = ^b
	}
	return flipped
}
