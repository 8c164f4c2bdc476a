// Package roster tells who is in a site, from a set of signed acts whose order
// does not matter. The acts of an expelled manager are void, whenever it made them.
package roster

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"golang.org/x/crypto/cryptobyte"

	"lintel/agent/fleet/seal"
)

const (
	// maxActs is for each signer, so that none can crowd another out.
	maxActs    = 4096
	maxActSize = 400
	actHead    = 1 + len(seal.Public{})
)

// ErrFull is for an act past the limit.
var ErrFull = errors.New("this manager has admitted and expelled all the doors that it may; use another manager")

// Role is what a member may do.
type Role string

// A manager changes records, and invites and expels doors. The founder is a
// manager who also promotes and expels managers.
const (
	Door     Role = "door"
	Manager  Role = "manager"
	Founder  Role = "founder"
	Expelled Role = "expelled"
)

// Manages reports whether the role may change records.
func (r Role) Manages() bool { return r == Manager || r == Founder }

// Member is a device that some act names.
type Member struct {
	ID     string
	Public seal.Public
	// Name is sealed.
	Name      []byte
	Role      Role
	InvitedBy string
}

// Verb is what an act does.
type Verb byte

// Only the founder's Promote counts.
const (
	Admit   Verb = 'a'
	Promote Verb = 'p'
	Expel   Verb = 'x'
)

// act is signed, and holds a verb, a member's keys and its name.
type act seal.Signed

func (a act) signer() string { return seal.Signed(a).Signer() }
func (a act) verb() Verb     { return Verb(seal.Signed(a).Body()[0]) }

func (a act) wellFormed() bool { return len(a) <= maxActSize && len(seal.Signed(a).Body()) >= actHead }

func (a act) subject() Member {
	body := seal.Signed(a).Body()
	public := seal.Public(body[1:])
	return Member{ID: public.ID(), Public: public, Name: body[actHead:], Role: Door}
}

// Roster never changes: Merge and With return another.
type Roster struct {
	// Founder is an id.
	Founder string
	// Expelled are ids, in order, and Epoch is their digest.
	Expelled []string
	Epoch    seal.Digest
	// Digest is that of Bytes.
	Digest seal.Digest

	place   string
	founder seal.Public
	acts    []act
	members map[string]Member
}

// New is a roster of the founder alone. Its acts are bound to place.
func New(place string, founder seal.Public) *Roster {
	return (&Roster{place: place, founder: founder}).of(nil)
}

// Member finds one. Whoever is unknown counts as expelled.
func (r *Roster) Member(id string) Member {
	if m, ok := r.members[id]; ok {
		return m
	}
	return Member{Role: Expelled}
}

// Size counts the members, the expelled too.
func (r *Roster) Size() int { return len(r.members) }

// Members lists all by id, the expelled too.
func (r *Roster) Members() []Member {
	return slices.SortedFunc(maps.Values(r.members), func(a, b Member) int { return cmp.Compare(a.ID, b.ID) })
}

// Bytes is the same for rosters that hold the same acts.
func (r *Roster) Bytes() []byte {
	var b cryptobyte.Builder
	for _, a := range r.acts {
		b.AddUint16(uint16(len(a)))
		b.AddBytes(a)
	}
	return b.BytesOrPanic()
}

// Merge adds the acts in another's Bytes, as far as the first that is forged.
func (r *Roster) Merge(data []byte) *Roster {
	var acts []act
	for s, a := cryptobyte.String(data), cryptobyte.String(nil); s.ReadUint16LengthPrefixed(&a) && act(a).wellFormed(); {
		if _, known := slices.BinarySearchFunc(r.acts, act(a), compare); !known {
			acts = append(acts, act(a))
		}
	}
	// The founder's acts say whose others count.
	return r.take(acts, Founder).take(acts, Manager)
}

// With adds an act of a manager's.
func (r *Roster) With(by *seal.Identity, verb Verb, subjects ...Member) (*Roster, error) {
	acts := slices.Clone(r.acts)
	for _, m := range subjects {
		acts = append(acts, act(by.Sign(r.place, slices.Concat([]byte{byte(verb)}, m.Public[:], m.Name))))
	}
	if count(acts)[by.ID] > maxActs {
		return nil, ErrFull
	}
	return r.of(acts), nil
}

// Without expels a member. What a manager did becomes void, so the founder
// repeats its expulsions, and expels the doors that it invited but for those to keep.
func (r *Roster) Without(by *seal.Identity, id string, keep []string) (*Roster, error) {
	out, in := []Member{r.Member(id)}, []Member(nil)
	for _, a := range r.acts {
		m := r.Member(a.subject().ID)
		switch {
		case a.signer() != id || m.Role.Manages():
		case m.Role == Expelled || m.InvitedBy == id && !slices.Contains(keep, m.ID):
			out = append(out, m)
		case m.InvitedBy == id:
			in = append(in, m)
		}
	}
	next, err := r.With(by, Admit, in...)
	if err != nil {
		return nil, err
	}
	return next.With(by, Expel, out...)
}

// take adds those of the acts whose signers have that role.
func (r *Roster) take(acts []act, role Role) *Roster {
	var taken []act
	counts := count(r.acts)
	for _, a := range acts {
		signer := r.Member(a.signer())
		if signer.Role != role || counts[signer.ID] >= maxActs {
			continue
		}
		if !signer.Public.Verify(r.place, seal.Signed(a)) {
			break
		}
		counts[signer.ID]++
		taken = append(taken, bytes.Clone(a))
	}
	if taken == nil {
		return r
	}
	return r.of(append(taken, r.acts...))
}

// of works out the roster that verified acts make.
func (r *Roster) of(acts []act) *Roster {
	founder := r.founder.ID()
	next := &Roster{Founder: founder, place: r.place, founder: r.founder, members: map[string]Member{founder: {ID: founder, Public: r.founder, Role: Founder}}}
	slices.SortFunc(acts, compare)
	acts = slices.CompactFunc(acts, func(a, b act) bool { return compare(a, b) == 0 })
	for _, a := range acts {
		if a.signer() == founder {
			next.apply(a, Founder)
		}
	}
	for _, a := range acts {
		role := next.Member(a.signer()).Role
		if role == Manager {
			next.apply(a, Manager)
		}
		if role.Manages() {
			next.acts = append(next.acts, a)
		}
	}
	for _, m := range next.Members() {
		if m.Role == Expelled {
			next.Expelled = append(next.Expelled, m.ID)
		}
	}
	next.Epoch, next.Digest = seal.Sum([]byte(strings.Join(next.Expelled, ""))), seal.Sum(next.Bytes())
	return next
}

func (r *Roster) apply(a act, by Role) {
	subject := a.subject()
	m, known := r.members[subject.ID]
	if !known {
		m = subject
		m.InvitedBy = a.signer()
	}
	if m.Name == nil {
		m.Name = subject.Name
	}
	switch verb := a.verb(); {
	case m.Role == Founder, m.Role == Manager && by != Founder:
	case verb == Expel:
		m.Role = Expelled
	case verb == Promote && by == Founder && m.Role != Expelled:
		m.Role = Manager
	}
	r.members[m.ID] = m
}

func compare(a, b act) int { return bytes.Compare(a, b) }

func count(acts []act) map[string]int {
	counts := map[string]int{}
	for _, a := range acts {
		counts[a.signer()]++
	}
	return counts
}
