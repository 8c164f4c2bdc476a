package fleet

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"lintel/agent/fleet/record"
	"lintel/agent/fleet/roster"
	"lintel/agent/fleet/seal"
	"lintel/agent/mqtt"
)

// charter is what a manager hands to a new member.
type charter struct {
	// Secret hides ids in topics, and nothing else.
	Secret  seal.Key        `json:"secret"`
	Founder seal.Public     `json:"founder"`
	Roster  []byte          `json:"roster"`
	Keys    []seal.EpochKey `json:"keys"`
}

// state is what a member stores beside its records.
type state struct {
	charter
	Seed    seal.Key `json:"seed"`
	Joining bool     `json:"joining,omitempty"`
	// Confirmed is the last erasure that each member is known to have made.
	Confirmed map[string]uint32 `json:"confirmed,omitempty"`
}

// site is a member's knowledge, which outlives sessions. The Node's lock guards it.
type site struct {
	*Options
	state
	id     string
	topics topics
	me     *seal.Identity
	roster *roster.Roster
	ring   *seal.Ring
	index  index
	loaded bool
	// erasures is the number of the last.
	erasures uint32
	// vouched marks the shards that a joining door may fill.
	vouched [shards]bool

	// run tells this life of the site in memory from all others.
	run       record.Actor
	began     time.Time
	lastStamp time.Duration
	peers     map[string]*peer
	// answered are the requests that are still fresh enough to be played again.
	answered    map[stamp]time.Time
	invitations map[string]*invitation
	// keyedBy is the last epoch in which each manager added a key to a full ring.
	keyedBy map[string]seal.Digest

	// unread may have been edited here, and failed could not be stored. Both are ids.
	unread, failed stack
	// unsent were written here and have not been published.
	unsent stack
	// imported are likewise, but new and many. Doors fetch them at their own pace.
	imported stack
	unstored map[string]*unstored
	// actor numbers the edits that are made here.
	actor record.Actor
	// unshared are attachments to publish, and whether to clear the topic if there is none.
	unshared map[string]bool
	unsaved  bool
	// fault is the store's last.
	fault   error
	faulted time.Time
}

func newSite(o *Options, st state) *site {
	s := &site{
		Options: o, state: st, id: seal.ID(st.Secret[:]), me: seal.NewIdentity(st.Seed),
		run: record.Actor(rand.Uint64()), began: time.Now(), peers: map[string]*peer{},
		actor: record.Actor(rand.Uint64()), unstored: map[string]*unstored{},
		answered: map[stamp]time.Time{}, invitations: map[string]*invitation{}, unshared: map[string]bool{}, keyedBy: map[string]seal.Digest{},
	}
	s.topics, s.ring = topics(mqtt.FleetRoot+s.id+"/"), seal.NewRing(s.me, st.Keys)
	s.roster = roster.New(s.topics.roster(), st.Founder).Merge(st.Roster)
	s.index.orphan = func(signer string) bool { return !s.roster.Member(signer).Role.Manages() }
	s.review()
	if s.Confirmed == nil {
		s.Confirmed = map[string]uint32{}
	}
	return s
}

// load fills the index from the store, once, and reports whether that has worked.
func (s *site) load() bool {
	if s.loaded {
		return true
	}
	for _, last := range s.Confirmed {
		s.erasures = max(s.erasures, last)
	}
	err := s.Local.EachKept(func(id string, kept []byte) {
		erasure, copies := decodeKept(kept)
		at := s.slot(id)
		s.note(id, at, erasure, copies)
		s.vouched[at[0]] = true
	})
	if err != nil {
		s.fail(fmt.Errorf("read the site's records: %w", err))
		return false
	}
	s.loaded = true
	s.review()
	return true
}

// review gives a manager its key for the epoch, and has it look at every
// record, for edits that it was not told of and for orphans.
func (s *site) review() {
	if !s.role().Manages() {
		return
	}
	if s.ring.Add(s.ring.Own(s.roster.Epoch)); !s.loaded {
		return
	}
	for e := range s.index.all {
		s.unread.push(e.id)
	}
	ids, err := s.Local.IDs()
	s.unread.push(ids...)
	s.fail(err)
}

// role counts a manager as a door until it has joined.
func (s *site) role() Role {
	role := s.roster.Member(s.me.ID).Role
	if s.Joining && role == Manager {
		return Door
	}
	return role
}

func (s *site) slot(id string) slot {
	key := seal.Derive(s.Secret[:], "slot "+id)
	return slot(key[:])
}

func (s *site) charterOf(r *roster.Roster) charter {
	return charter{Secret: s.Secret, Founder: s.Founder, Roster: r.Bytes(), Keys: s.ring.Keys()}
}

// saveWith stores the state as it would be with that roster.
func (s *site) saveWith(r *roster.Roster) error {
	st := s.state
	st.charter = s.charterOf(r)
	data, err := json.Marshal(st)
	if err == nil {
		err = s.Local.SetState(data)
	}
	if err != nil {
		return fmt.Errorf("save the site's members and keys: %w", err)
	}
	return nil
}

// save stores what was learned from others. That counts even if it cannot be stored, and is tried again.
func (s *site) save() {
	err := s.saveWith(s.roster)
	s.unsaved = err != nil
	s.fail(err)
}

func (s *site) setRoster(r *roster.Roster) {
	epoch, role := s.roster.Epoch, s.role()
	s.roster = r
	s.News()
	if r.Epoch != epoch || s.role() != role {
		clear(s.index.sums[:])
		s.review()
	}
}

// fail notes a fault of the store's.
func (s *site) fail(err error) {
	if err == nil {
		return
	}
	if s.standingFault() == nil {
		s.Log.Warn("cannot keep in step with the site", "error", err)
	}
	s.fault, s.faulted = err, time.Now()
}

// standingFault relies on whatever failed being tried again within that time.
func (s *site) standingFault() error {
	if time.Since(s.faulted) > lately+slowestAudit {
		return nil
	}
	return s.fault
}

// holds is false for a record that is unknown or erased.
func (s *site) holds(id string) bool {
	held := s.index.at(s.slot(id))
	return len(held) > 0 && held[0].erasure == 0
}

// others are the members that are not expelled, but for this one.
func (s *site) others() (others []roster.Member) {
	for _, m := range s.roster.Members() {
		if m.Role != Expelled && m.ID != s.me.ID {
			others = append(others, m)
		}
	}
	return others
}

func (s *site) named(public seal.Public, name string) roster.Member {
	return roster.Member{Public: public, Name: s.ring.Seal(s.roster.Epoch, public.ID(), []byte(name))}
}

// nameOf falls back on the id.
func (s *site) nameOf(m roster.Member) string {
	name, err := s.ring.Open(m.ID, m.Name)
	if err != nil || mqtt.ValidateDevice(string(name)) != nil {
		return m.ID
	}
	return string(name)
}

// stack hands out the newest first, so that a removal does not wait behind an import.
type stack []string

func (s *stack) push(ids ...string) { *s = append(*s, ids...) }

// pop may return an id twice.
func (s *stack) pop(most int) (ids []string) {
	at := max(len(*s)-most, 0)
	ids, *s = slices.Clone((*s)[at:]), (*s)[:at]
	if at == 0 {
		*s = nil
	}
	return ids
}
