package site

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"lintel/agent/access"
	"lintel/agent/fleet"
	"lintel/agent/refusal"
	"lintel/agent/replica"
	"lintel/store"
)

const (
	joinTime = 20 * time.Second
	// catchUpTime is what Join gives a small site to come, so that the next command finds the device ready.
	catchUpTime = 5 * time.Second
)

// Found makes a site of this device and all that it holds.
func (m *Member) Found() error {
	m.moving.Lock()
	defer m.moving.Unlock()
	if m.Role() != "" {
		return explain(fleet.ErrInSite)
	}
	if err := errors.Join(checkName(m.Device), m.clearWhen(replica.Never)); err != nil {
		return err
	}
	if m.adrift.Load() {
		if err := m.detach(); err != nil {
			return err
		}
	}
	if err := m.Book.ReadyForSite(m.Device); err != nil {
		return err
	}
	if err := m.node.Found(); err != nil {
		return errors.Join(explain(err), m.Book.StandAlone(m.Device))
	}
	m.follow(m.node.Status())
	return nil
}

// Join returns once a manager has admitted this device. Its own people and rules
// are erased then, and only if erase allows that. It returns how many people.
func (m *Member) Join(ctx context.Context, code string, erase bool) (erased int, _ error) {
	m.moving.Lock()
	defer m.moving.Unlock()
	if m.Role() != "" {
		return 0, explain(fleet.ErrInSite)
	}
	if err := errors.Join(checkName(m.Device), m.needDaemon()); err != nil {
		return 0, err
	}
	m.joining.Store(true)
	defer m.joining.Store(false)
	if err := m.clearWhen(replica.Joined); err != nil {
		return 0, err
	}
	people, policy := m.Gallery.Count(), m.Book.Policy()
	if rules := len(policy.Groups) + len(policy.Rules) + len(policy.Holidays); people+rules > 0 && !erase {
		return 0, refusal.Conflict.Errorf("this device has people (%d) or groups, rules and holidays (%d) of its own, which the site's would replace; "+
			"enrol at a manager whoever is missing there, and then agree to their erasure here, as with --erase", people, rules)
	}
	ctx, cancel := context.WithTimeout(ctx, joinTime)
	defer cancel()
	switch err := m.node.Join(ctx, code); {
	case errors.Is(err, fleet.ErrNameTaken):
		return 0, refusal.Conflict.Errorf("the site has a device called %q already; set `device` in this one's configuration to a name of its own, restart it, and use the code again", m.Device)
	case err != nil:
		return 0, explain(err)
	}
	m.settleNow()
	m.follow(m.node.Status())
	for began := time.Now(); m.catchingUp.Load() && time.Since(began) < catchUpTime && ctx.Err() == nil; m.follow(m.node.Status()) {
		time.Sleep(catchUpTime / 100)
	}
	return people, nil
}

// checkName refuses a name that could not stand in a list of doors.
func checkName(device string) error {
	if strings.ContainsAny(device, access.Separators+" ") {
		return refusal.Invalid.Errorf("in a site a door is known by its device's name, so that may hold no space, comma, semicolon or bar; change `device` in the configuration")
	}
	return nil
}

// Fate is what becomes of a site's people on a device that leaves.
type Fate string

// The fates. Only a manager may keep them.
const (
	Erase Fate = "erase"
	Keep  Fate = "keep"
)

// Leave makes the device stand alone, once it may and first has succeeded. It returns how many people it has erased.
func (m *Member) Leave(fate Fate, first func() error) (erased int, err error) {
	m.moving.Lock()
	defer m.moving.Unlock()
	status := m.Status()
	if err := mayLeave(status, fate); err != nil {
		return 0, err
	}
	if status.Role.Manages() {
		// An update that went back would make it a manager again, who seemed to have removed everyone.
		if err := m.People.Commit(store.Batch{}); errors.Is(err, store.ErrFrozen) {
			return 0, refusal.Conflict.Errorf("an update that converts the data is on trial; try again in a few minutes")
		}
	}
	if err := first(); err != nil {
		return 0, err
	}
	when := replica.Never
	if fate == Erase {
		when, erased = replica.Left, m.Gallery.Count()
	}
	if err := m.clearWhen(when); err != nil {
		return 0, err
	}
	if err := m.node.Leave(); err != nil {
		return 0, errors.Join(err, m.clearWhen(replica.Never))
	}
	if fate == Keep {
		err = errors.Join(m.detach(), m.Book.StandAlone(status.Device))
	} else {
		m.replica.Lock()
		err = m.settle()
		m.replica.Unlock()
	}
	m.follow(m.node.Status())
	m.recheckDoors()
	return erased, err
}

func (m *Member) detach() error {
	m.replica.Lock()
	defer m.replica.Unlock()
	err := m.replica.Detach()
	m.adrift.Store(err != nil)
	return err
}

// Restored follows the restoring of a backup. If that has left nobody, this device
// may have erased them on leaving, which must not reach the site as their removal.
func (m *Member) Restored() error {
	m.replica.Lock()
	defer m.replica.Unlock()
	if m.Role() == "" || m.Gallery.Count() > 0 {
		return nil
	}
	return m.replica.DisownErasures()
}

// heedRole notes that this device manages, and erases the people of a plain door that is
// expelled. A manager keeps them, as it may have the only crops, or the only honest copy.
func (m *Member) heedRole() error {
	if role := m.Role(); m.replica.Place().Managed || role == "" || role == fleet.Door {
		return nil
	}
	m.replica.Lock()
	defer m.replica.Unlock()
	place := m.replica.Place()
	if place.Managed = m.Role().Manages(); place.Managed {
		return m.replica.SetPlace(place)
	}
	if m.Role() != fleet.Expelled || m.Gallery.Count() == 0 && !m.replica.HoldsASite() {
		return nil
	}
	return m.replica.Clear()
}

func mayLeave(s Status, fate Fate) error {
	switch others := slices.ContainsFunc(s.Devices, func(d Device) bool { return !d.This && d.Role != fleet.Expelled }); {
	case s.Role == "":
		return explain(fleet.ErrNoSite)
	case s.Role == fleet.Founder && others:
		return refusal.Conflict.Errorf("this device founded the site, which cannot go on without it; expel the others first")
	case fate == Keep && s.Role == fleet.Door:
		return refusal.Forbidden.Errorf("a plain door cannot keep the site's people, as it would never hear of their removal")
	case fate == Erase && s.Role == fleet.Manager && !slices.ContainsFunc(s.Devices, func(d Device) bool { return !d.This && d.Role.Manages() && d.InStep }):
		return refusal.Conflict.Errorf("no other manager is known to have all the changes that were made here; try again once `lintel fleet status` shows one in step, or leave with --keep")
	case fate != Keep && fate != Erase:
		return refusal.Invalid.Errorf("say what becomes of the site's people and rules on this device: erase them (--erase) or, at a manager, keep them (--keep)")
	}
	return nil
}

func (m *Member) clearWhen(when replica.Moment) error {
	m.replica.Lock()
	defer m.replica.Unlock()
	place := m.replica.Place()
	if place.Clear == when {
		return nil
	}
	place.Clear = when
	return m.replica.SetPlace(place)
}

// settle erases everyone if the moment for that has come. The caller holds the replica's lock.
func (m *Member) settle() error {
	now := replica.Left
	if m.Role() != "" {
		now = replica.Joined
	}
	if m.replica.Place().Clear != now {
		return nil
	}
	m.adrift.Store(false)
	return m.replica.Clear()
}

func (m *Member) settleNow() {
	local := settling{m.replica, m}
	local.Lock()
	defer local.Unlock()
}

// settling is the replica as the node has it: nothing of a site's is taken before the device's own has gone.
type settling struct {
	*replica.Replica
	member *Member
}

func (s settling) Lock() {
	s.Replica.Lock()
	if err := s.member.settle(); err != nil {
		s.member.Log.Error("the people who were here before could not be erased; it will be tried again", "error", err)
	}
}

func (s settling) Apply(changes []fleet.Change) error {
	if err := s.member.settle(); err != nil {
		return err
	}
	return s.Replica.Apply(changes)
}
