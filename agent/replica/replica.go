// Package replica joins a data folder to package fleet: it tells people, permits
// and the policy as facts, and makes those of the other devices count here.
package replica

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"lintel/agent/access"
	"lintel/agent/fleet"
	"lintel/agent/gallery"
	"lintel/store"
)

// The ids of the records that are no person's.
const (
	policyID   = "policy"
	textsID    = "consent-texts"
	lockdownID = "lockdown"
)

// Lasting lists those records, which no manager may erase.
func Lasting() []string { return []string{policyID, textsID, lockdownID} }

// Urgent lists those that must not wait for the disk.
func Urgent() []string { return []string{lockdownID} }

// The ids of the notes that are no person's. A record's is its id after keptPrefix.
const (
	stateNote    = "state"
	placeNote    = "place"
	lockdownNote = "lockdown"
	keptPrefix   = "kept/"
)

// Node is the part of a fleet.Node that is told of edits.
type Node interface {
	Changed(ids ...string)
	Share(id string)
	Role() fleet.Role
}

// Replica implements fleet.Local.
type Replica struct {
	// Node must be set before anything is edited.
	Node Node
	// Received is told what each Apply has changed, with the lock held.
	Received func(Receipt)

	people  *store.People
	disk    store.Replica
	gallery *gallery.Gallery
	book    access.Replica
	// receiving keeps what comes from the site from passing for an edit.
	receiving atomic.Bool
	place     atomic.Pointer[Place]
	lockdown  atomic.Pointer[[]byte]
	// unstored has, by id, the Kept of each record that counts in memory alone.
	unstored sync.Map
	// newFaces wakes FetchCrops.
	newFaces chan struct{}
}

// Open reads what the folder holds of its site. With store.ErrDamaged it still
// returns a replica, which is in lockdown if that is in doubt.
func Open(people *store.People, g *gallery.Gallery, book *access.Book) (*Replica, error) {
	r := &Replica{people: people, disk: people.Replica(), gallery: g, book: book.Replica(), newFaces: make(chan struct{}, 1)}
	r.disk.Watch(r.edited)
	return r, errors.Join(r.loadPlace(), r.loadLockdown())
}

func (r *Replica) edited(c store.Changed) {
	if r.receiving.Load() || r.Node == nil {
		return
	}
	if c.Policy {
		r.Node.Changed(policyID, textsID)
	}
	if len(c.People) > 0 {
		r.Node.Changed(c.People...)
	}
}

// Lock keeps all edits of people and rules out.
func (r *Replica) Lock() {
	r.book.Lock()
	r.gallery.Replica().Lock()
}

// Unlock lets them in again.
func (r *Replica) Unlock() {
	r.gallery.Replica().Unlock()
	r.book.Unlock()
}

// IDs lists the records, and the people who were erased while no node ran.
func (r *Replica) IDs() ([]string, error) {
	ids, err := r.disk.IDs()
	if ids = append(ids, policyID, textsID); *r.lockdown.Load() != nil {
		ids = append(ids, lockdownID)
	}
	return ids, err
}

// Missing lists the records that a repair of the store may have left out.
func (r *Replica) Missing() ([]string, error) {
	ids, err := r.disk.IDs()
	ids = slices.DeleteFunc(ids, func(id string) bool { _, here := r.gallery.Name(id); return here })
	return append(ids, Lasting()...), err
}

// Read tells a record as it stands here. One that is damaged, missing or yet to be
// stored has no facts. That takes nothing from the site, and has the node apply it again.
func (r *Replica) Read(id string, last fleet.Facts) (fleet.Record, error) {
	if _, waits := r.awaitsDisk(id); waits {
		return fleet.Record{ID: id}, nil
	}
	facts, err := r.facts(id, access.Facts(last))
	switch {
	case errors.Is(err, store.ErrNotFound) && isPerson(id) && r.erased(id):
		return fleet.Record{ID: id, Erased: true}, nil
	case errors.Is(err, store.ErrNotFound), errors.Is(err, store.ErrDamaged):
		return fleet.Record{ID: id}, nil
	}
	return fleet.Record{ID: id, Facts: fleet.Facts(facts)}, err
}

func (r *Replica) facts(id string, last access.Facts) (access.Facts, error) {
	switch {
	case isPerson(id):
		return r.personFacts(id, last)
	case id == lockdownID:
		return r.lockdownFacts(last), nil
	case id != policyID && id != textsID:
		return last, nil
	}
	stored, err := r.disk.Policy()
	if err != nil {
		return nil, err
	}
	if id == textsID {
		return access.TextFacts(stored, last)
	}
	return access.PolicyFacts(stored, last)
}

// erased is false for those whom this device erased before it last joined, as the site may still have them.
func (r *Replica) erased(id string) bool {
	tombstone, _ := r.disk.SiteNote(id)
	return tombstone != nil || r.disk.Erased(id, r.Place().Keys)
}

// Kept returns what Apply last stored for a record, or at a plain door tried to.
func (r *Replica) Kept(id string) ([]byte, error) {
	if kept, waits := r.awaitsDisk(id); waits {
		return kept, nil
	}
	return r.disk.Note(noteOf(id))
}

// awaitsDisk keeps a door with a full disk from taking an older version for news.
// A manager goes by its disk, as it must publish nothing that it could forget.
func (r *Replica) awaitsDisk(id string) (kept []byte, _ bool) {
	value, _ := r.unstored.Load(id)
	kept, waits := value.([]byte)
	return kept, waits && !r.Node.Role().Manages()
}

// EachKept hands all of those to fn.
func (r *Replica) EachKept(fn func(id string, kept []byte)) error {
	return r.disk.EachNote(func(note string, kept []byte) {
		if id, ok := strings.CutPrefix(note, keptPrefix); ok || isPerson(id) {
			fn(id, kept)
		}
	})
}

// State returns what SetState last stored.
func (r *Replica) State() ([]byte, error) { return r.disk.SiteNote(stateNote) }

// SetState stores the node's keys and its list of members.
func (r *Replica) SetState(state []byte) error { return r.keep(stateNote, state) }

func (r *Replica) keep(note string, value []byte) error {
	return r.disk.Receive(store.Delivery{Notes: []store.Note{{ID: note, Value: value}}})
}

func noteOf(id string) string {
	if isPerson(id) {
		return id
	}
	return keptPrefix + id
}

func isPerson(id string) bool { return store.IsID(id, "p") }
