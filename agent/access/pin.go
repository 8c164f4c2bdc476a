package access

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"lintel/agent/refusal"
	"lintel/secret"
)

const (
	minPIN, maxPIN = 4, 12
	// A guess at a PIN alone is a guess at everybody's. So of each length, only one
	// in ten to the power of spareDigits may open alone.
	spareDigits = 5
	minAlone    = spareDigits + 1
)

// PIN is what is kept of one. Its hash is keyed and not slow: no slowness would
// save so few digits from someone who had the key, and a door must find one PIN among all at once.
type PIN struct {
	Hash []byte `json:"hash"`
	// Alone is the PIN's length if it opens with no other factor, and otherwise 0.
	Alone int `json:"alone,omitempty"`
}

func (s *siteRecord) hash(pin secret.Text) []byte {
	mac := hmac.New(sha256.New, s.PINKey)
	mac.Write([]byte(pin.Reveal()))
	return mac.Sum(nil)[:16]
}

type pinIndex struct {
	// holders are by hash. The holder of a PIN that opens alone is its only one.
	holders map[string][]string
	// alone counts the PINs of each length that open alone.
	alone [maxPIN + 1]int
}

func (x *pinIndex) add(person string, pin PIN) {
	if pin.Hash != nil {
		x.holders[string(pin.Hash)] = append(x.holders[string(pin.Hash)], person)
		x.alone[pin.Alone]++
	}
}

func (x *pinIndex) remove(person string, pin PIN) {
	if pin.Hash == nil {
		return
	}
	x.alone[pin.Alone]--
	if others := x.others(person, pin.Hash); len(others) > 0 {
		x.holders[string(pin.Hash)] = others
	} else {
		delete(x.holders, string(pin.Hash))
	}
}

func (x *pinIndex) others(person string, hash []byte) []string {
	return without(x.holders[string(hash)], person)
}

// hasRoom reports whether one more PIN of that length may open alone, in the place of old.
func (x *pinIndex) hasRoom(length int, old PIN) bool {
	return length >= minAlone && (old.Alone == length || float64(x.alone[length]) < math.Pow10(length-spareDigits))
}

func (x *pinIndex) shortestAlone(old PIN) int {
	length := minAlone
	for length < maxPIN && !x.hasRoom(length, old) {
		length++
	}
	return length
}

// CheckPIN tests the PIN of someone whom a face or a card has named. It returns no reason if it is theirs.
func (b *Book) CheckPIN(person string, pin secret.Text, at time.Time) Reason {
	b.mu.RLock()
	defer b.mu.RUnlock()
	theirs, who := b.permits.of(person).PIN.Hash, personSuspect(person)
	if theirs == nil {
		return NoPIN
	}
	reason := b.tries.try(who, at, hmac.Equal(theirs, b.site.hash(pin)))
	if reason == "" {
		b.tries.forgive(who)
	}
	return reason
}

// PINHolder returns the id of the person whose PIN was typed alone at a door, or else the reason.
func (b *Book) PINHolder(door string, pin secret.Text, at time.Time) (person string, _ Reason) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	holders := b.pins.holders[string(b.site.hash(pin))]
	// A right PIN forgives nothing here, or each person who passed would give a guesser more tries.
	if reason := b.tries.try(doorSuspect(door), at, b.opensAlone(holders)); reason != "" {
		return "", reason
	}
	return holders[0], ""
}

// NewPIN is the outcome of giving someone a PIN.
type NewPIN struct {
	// Drawn is the PIN, if Lintel chose it. It cannot be read again.
	Drawn string `json:"pin,omitempty"`
	// Alone says whether it opens with no other factor, and Warning why not.
	Alone   bool   `json:"alone"`
	Warning string `json:"warning,omitempty"`
	// Displaced is the id of someone whose PIN, being the same, no longer opens alone.
	Displaced string `json:"-"`
}

// SetPIN gives a person a PIN, and ends their lock-out. Given none, it draws one that opens alone.
func (b *Book) SetPIN(person string, pin secret.Text) (result NewPIN, _ error) {
	b.changing.Lock()
	defer b.changing.Unlock()
	p, err := b.permit(person)
	if err != nil {
		return result, err
	}
	c, site := change{permits: map[string]Permit{}}, &b.site
	if site.PINKey == nil {
		site = site.clone()
		site.PINKey, c.site = []byte(rand.Text()), site
	}
	if pin.IsZero() {
		pin = b.drawPIN(site, b.pins.shortestAlone(p.PIN))
		result.Drawn = pin.Reveal()
	} else if err := checkPIN(pin.Reveal()); err != nil {
		return result, err
	}

	set, length := PIN{Hash: site.hash(pin)}, len(pin.Reveal())
	switch others := b.pins.others(person, set.Hash); {
	case !b.pins.hasRoom(length, p.PIN) && !b.opensAlone(others):
		result.Warning = fmt.Sprintf("this PIN serves only beside a face; to open a door alone it needs %d digits", b.pins.shortestAlone(p.PIN))
	case len(others) > 0:
		// To refuse it would be to hand this person a PIN that opens as somebody else.
		result.Warning = "this PIN serves only beside a face, since it is not the only one of its kind; have Lintel draw one to open a door alone"
		if b.opensAlone(others) {
			result.Displaced = others[0]
			displaced := b.permits.of(others[0])
			displaced.PIN.Alone = 0
			c.permits[others[0]] = displaced
		}
	default:
		set.Alone, result.Alone = length, true
	}
	p.PIN = set
	c.permits[person] = p
	if err := b.commit(c); err != nil {
		return NewPIN{}, err
	}
	b.tries.forgive(personSuspect(person))
	return result, nil
}

func (b *Book) opensAlone(holders []string) bool {
	return len(holders) == 1 && b.permits.of(holders[0]).PIN.Alone > 0
}

// ClearPIN takes a person's PIN away.
func (b *Book) ClearPIN(person string) error {
	b.changing.Lock()
	defer b.changing.Unlock()
	p, err := b.permit(person)
	if err != nil {
		return err
	}
	p.PIN = PIN{}
	return b.commit(change{permits: map[string]Permit{person: p}})
}

func (b *Book) drawPIN(site *siteRecord, length int) secret.Text {
	for {
		n, _ := rand.Int(rand.Reader, big.NewInt(int64(math.Pow10(length)))) // documented never to fail
		pin := secret.New(fmt.Sprintf("%0*d", length, n))
		if checkPIN(pin.Reveal()) == nil && b.pins.holders[string(site.hash(pin))] == nil {
			return pin
		}
	}
}

func checkPIN(pin string) error {
	const runs = "0123456789012345678901 9876543210987654321098"
	if len(pin) < minPIN || len(pin) > maxPIN || strings.Trim(pin, "0123456789") != "" {
		return refusal.Invalid.Errorf("a PIN has %d to %d digits, and nothing else", minPIN, maxPIN)
	}
	// A text that is found inside its own double is made of repeats.
	repeats := strings.Contains((pin + pin)[1:2*len(pin)-1], pin)
	if repeats || strings.Contains(runs, pin) {
		return refusal.Invalid.Errorf("a PIN that counts up or down, or repeats itself, is among the first that anyone tries; choose another")
	}
	return nil
}

// without returns a copy of list that lacks the items.
func without[T comparable](list []T, items ...T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(items, item) })
}
