// Package site is this device as one of a site's: it founds, joins and leaves,
// refuses edits at a plain door, and tells how the others stand. Package fleet
// carries the records, and package replica keeps them.
package site

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"lintel/agent/access"
	"lintel/agent/fleet"
	"lintel/agent/gallery"
	"lintel/agent/refusal"
	"lintel/agent/replica"
	"lintel/store"
)

// Options are the parts of an open data folder.
type Options struct {
	Device  string
	People  *store.People
	Gallery *gallery.Gallery
	Book    *access.Book
	// Received is told what has come from the site. It must not change people or rules.
	Received func(replica.Receipt)
	// Answer serves a manager's Ask.
	Answer func(request []byte) ([]byte, error)
	Log    *slog.Logger
}

// Member is this device's part in a site, which may be none.
type Member struct {
	Options
	node    *fleet.Node
	replica *replica.Replica
	daemon  atomic.Pointer[Daemon]
	// managers names them, for a refusal that cannot ask the node.
	managers atomic.Pointer[string]
	// moving is held while the device enters or leaves a site, and joining is set while it asks to.
	moving  sync.Mutex
	joining atomic.Bool
	// adrift says that a site's people are here, though this device has lost its place in it.
	adrift atomic.Bool
	// catchingUp lasts until a door that has joined holds all that the site does, a lockdown too.
	catchingUp atomic.Bool
	// stirred has watch look at once.
	stirred chan struct{}
	// news counts the deliveries from the site.
	news     atomic.Int64
	receipts receipts
}

// Open connects to nothing. With store.ErrDamaged it still returns a member.
func Open(o Options) (*Member, error) {
	m := &Member{Options: o, receipts: receipts{tell: o.Received}, stirred: make(chan struct{}, 1)}
	var damage, err error
	if m.replica, damage = replica.Open(o.People, o.Gallery, o.Book); damage != nil && !errors.Is(damage, store.ErrDamaged) {
		return nil, damage
	}
	m.node, err = fleet.Open(fleet.Options{
		Name: o.Device, Local: settling{m.replica, m}, Log: o.Log, Note: m.ownDoors, News: m.stir, Lasting: replica.Lasting(), Urgent: replica.Urgent(),
		Dial:   m.dial,
		Answer: func(_ context.Context, _ string, request []byte) ([]byte, error) { return o.Answer(request) },
	})
	if err != nil {
		// Not even ErrDamaged: a door that has lost its place must not take itself for one that stands alone.
		return nil, errors.New(err.Error() + "; restore the data folder from a backup, or move it away and join the site again")
	}
	m.replica.Node, m.replica.Received = m.node, m.received
	m.settleNow()
	m.follow(m.node.Status())
	o.People.SetGuard(m.mayEdit)
	if m.Role() == "" && m.replica.HoldsASite() {
		m.adrift.Store(true)
		damage = errors.Join(damage, errLostPlace)
	}
	withholds := o.Gallery.Withholds
	o.Gallery.Withholds = func(person string) bool { return m.shutOut() != nil || withholds != nil && withholds(person) }
	return m, damage
}

var errLostPlace = refusal.Conflict.Errorf("this device has a site's people, and has lost its place in that site, so it recognises nobody; expel it at a manager, and have it join again with --erase or, if it was the founder, run `lintel fleet init`")

// shutOut says why this device hears of no more removals, and so must name nobody: a lock may be wired to a match.
func (m *Member) shutOut() error {
	switch role := m.Role(); {
	case role == fleet.Expelled:
		return errExpelled
	case role == "" && m.adrift.Load():
		return errLostPlace
	}
	return nil
}

// Role is empty outside a site. It never waits.
func (m *Member) Role() fleet.Role { return m.node.Role() }

func (m *Member) received(r replica.Receipt) {
	m.news.Add(1)
	if r.Lockdown {
		m.recheckDoors()
	}
	m.receipts.add(r)
}

var errExpelled = refusal.Forbidden.Errorf("this device has been expelled from its site, so it recognises nobody and lets nobody in; run `lintel fleet leave`, and then join again if that is wanted")

// mayEdit guards every change of people and rules, whichever way it came.
func (m *Member) mayEdit() error {
	switch role := m.Role(); {
	case role == fleet.Expelled:
		return errExpelled
	case role == "" && m.joining.Load():
		return refusal.Conflict.Errorf("this device is joining a site, whose people will take the place of its own")
	case role == "" || role.Manages():
		return nil
	}
	return refusal.Forbidden.Errorf("this device is a plain door of its site; do that at a manager: %s", *m.managers.Load())
}

// mayManage is mayEdit for what only a site has.
func (m *Member) mayManage() error {
	if m.Role() == "" {
		return explain(fleet.ErrNoSite)
	}
	return m.mayEdit()
}

// follow takes note of the members.
func (m *Member) follow(s fleet.Status) {
	var own string
	var managers []string
	var others access.Doors
	for _, member := range s.Members {
		if member.ID == s.ID {
			own = member.Name
		} else if member.Role != fleet.Expelled {
			for _, door := range m.doorsOf(member) {
				others = append(others, access.DoorOf(member.Name, door))
			}
		}
		if member.Role.Manages() {
			managers = append(managers, member.Name)
		}
	}
	if s.Role != "" && own == "" {
		own = m.Device // until the list of members has come
	}
	m.managers.Store(new(strings.Join(managers, ", ")))
	m.Book.SetMembership(own, others)
	if m.catchingUp.Swap(s.Joining) != s.Joining || s.Role == fleet.Expelled {
		m.recheckDoors()
	}
}

// explain gives the node's refusals their kinds.
func explain(err error) error {
	kinds := map[error]refusal.Kind{
		fleet.ErrNoSite: refusal.Conflict, fleet.ErrInSite: refusal.Conflict, fleet.ErrNameTaken: refusal.Conflict,
		fleet.ErrNotManager: refusal.Forbidden, fleet.ErrNotFounder: refusal.Forbidden,
		fleet.ErrNoMember: refusal.NotFound, fleet.ErrBadCode: refusal.Invalid, fleet.ErrCodeUsed: refusal.Conflict,
		fleet.ErrNoAnswer: refusal.Unavailable, fleet.ErrOffline: refusal.Unavailable,
	}
	for cause, kind := range kinds {
		if errors.Is(err, cause) {
			return kind.Mark(err)
		}
	}
	return err
}
