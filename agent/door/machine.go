package door

import (
	"time"

	"lintel/agent/event"
)

// Cause is why a lock moved.
type Cause string

// Why a door unlocks, the strongest first, and why it locks.
const (
	ByFire     Cause = "fire"
	ByExit     Cause = "exit"
	ByGrant    Cause = "grant"
	ByStayOpen Cause = "stay_open"

	ByTimeout  Cause = "timeout"
	ByClosing  Cause = "closed"
	ByLockdown Cause = "lockdown"
	ByCommand  Cause = "command"
	ByStop     Cause = "stop"
)

// latchGrace is how long after locking a door may still open without being
// forced: it was pulled at the last moment, or bounced off its frame.
const latchGrace = time.Second

// Settings are a door's times. They may be changed between any two calls.
type Settings struct {
	// UnlockFor is how long a grant or the exit button unlocks.
	UnlockFor time.Duration
	// HeldOpenAfter is how long the door may stand open, or zero for any time.
	HeldOpenAfter time.Duration
	ForcedAlarm   bool
}

// Step is one change, with the state that it led to.
type Step struct {
	event.Movement
	// Cause is set when the lock moves.
	Cause Cause
}

// Machine is one door. Its times must come from a clock that never jumps.
// Every change of its state is a Step, which Steps hands over.
type Machine struct {
	Settings
	state event.DoorState
	steps []Step

	// The timed unlocks end at these times. Zero is none.
	grantEnds, exitEnds time.Time
	// hours names the day while the stay-open hours last. dismissed is the day on which they were ended by hand.
	hours, dismissed string
	// lockedAt is when the lock last closed, and openSince when an open door last needed no excuse.
	lockedAt, openSince time.Time
	signals
	stopped bool
}

// NewMachine returns a locked door. All that it keeps from before a restart is lockdown.
func NewMachine(s Settings, lockdown bool) *Machine {
	return &Machine{Settings: s, state: event.DoorState{Locked: true, Lockdown: lockdown}}
}

// State is how the door stands.
func (m *Machine) State() event.DoorState { return m.state }

// Steps returns the changes since it was last called.
func (m *Machine) Steps() (steps []Step) {
	steps, m.steps = m.steps, nil
	return steps
}

// UnlockEnds is when the lock will close by itself, or zero if no timer governs it.
func (m *Machine) UnlockEnds() time.Time {
	if m.state.Fire || m.state.StayOpen {
		return time.Time{}
	}
	if m.exitEnds.After(m.grantEnds) {
		return m.exitEnds
	}
	return m.grantEnds
}

// Grant unlocks for a time, unless there is a lockdown. Only somebody who is at
// the door begins the stay-open hours, so that an empty building stays locked.
func (m *Machine) Grant(now time.Time, atDoor bool) {
	if m.Tick(now); m.state.Lockdown {
		return
	}
	m.grantEnds = now.Add(m.UnlockFor)
	m.moveLock(now, "")
	if atDoor && m.hours != "" && m.hours != m.dismissed {
		m.set(&m.state.StayOpen, true, event.StayOpen, event.StayOpenEnded)
	}
}

// Lock ends a grant, and stay-open until its hours next begin.
func (m *Machine) Lock(now time.Time) {
	m.Tick(now)
	if m.state.StayOpen {
		m.dismissed = m.hours
	}
	m.withdraw(now, ByCommand)
}

// SetLockdown begins or ends it. Its end brings back nothing that it ended.
func (m *Machine) SetLockdown(now time.Time, on bool) {
	m.Tick(now)
	if m.set(&m.state.Lockdown, on, event.Lockdown, event.LockdownEnded); on {
		m.withdraw(now, ByLockdown)
	}
}

// SetHours names the day whose stay-open hours are on, or none. Each day waits for its own first grant.
func (m *Machine) SetHours(now time.Time, day string) {
	if m.Tick(now); day != m.hours {
		m.hours, m.dismissed = day, ""
		m.endStayOpen(now)
		m.moveLock(now, ByStayOpen)
	}
}

// Withdraw ends every unlock but a fire's, for a door whose lock is about to be let go.
func (m *Machine) Withdraw(now time.Time) {
	m.exitEnds, m.signals = time.Time{}, signals{}
	m.withdraw(now, ByStop)
}

// Stop locks for good, as nobody will be there to end an unlock later.
func (m *Machine) Stop(now time.Time) {
	m.stopped = true
	m.Withdraw(now)
}

func (m *Machine) withdraw(now time.Time, why Cause) {
	m.grantEnds = time.Time{}
	m.endStayOpen(now)
	m.moveLock(now, why)
}

func (m *Machine) endStayOpen(now time.Time) {
	if m.state.StayOpen {
		m.openSince = now
	}
	m.set(&m.state.StayOpen, false, event.StayOpen, event.StayOpenEnded)
}

// Tick lets time pass. Every other call does so first.
func (m *Machine) Tick(now time.Time) {
	for _, ends := range []*time.Time{&m.grantEnds, &m.exitEnds} {
		if !ends.After(now) {
			*ends = time.Time{}
		}
	}
	m.moveLock(now, ByTimeout)
	if at := m.heldOpenAt(); !at.IsZero() && !at.After(now) {
		m.state.HeldOpen = true
		m.note(event.HeldOpen, "")
	}
}

// Next is when Tick next has something to do, or zero for never.
func (m *Machine) Next(now time.Time) time.Time {
	return Earliest(m.grantEnds, m.exitEnds, m.heldOpenAt(), m.next(now))
}

// Earliest is the first of the times that are not zero, or zero.
func Earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

func (m *Machine) heldOpenAt() time.Time {
	if s := m.state; !s.Open || s.HeldOpen || s.Fire || s.StayOpen || m.HeldOpenAfter == 0 {
		return time.Time{}
	}
	return m.openSince.Add(m.HeldOpenAfter)
}

// unlocker is the strongest reason to be unlocked, if there is one.
func (m *Machine) unlocker() Cause {
	switch {
	case m.stopped:
		return ""
	case m.state.Fire:
		return ByFire
	case !m.exitEnds.IsZero():
		return ByExit
	case m.state.Lockdown:
		return ""
	case !m.grantEnds.IsZero():
		return ByGrant
	case m.state.StayOpen:
		return ByStayOpen
	}
	return ""
}

// moveLock is the one place where the lock moves.
func (m *Machine) moveLock(now time.Time, whyLocked Cause) {
	switch why := m.unlocker(); {
	case why != "" && m.state.Locked:
		m.state.Locked = false
		m.note(event.Unlocked, why)
	case why == "" && !m.state.Locked:
		m.state.Locked, m.lockedAt = true, now
		m.note(event.Locked, whyLocked)
	}
}

func (m *Machine) set(flag *bool, to bool, began, ended event.Change) {
	if *flag == to {
		return
	}
	if *flag = to; to {
		m.note(began, "")
	} else {
		m.note(ended, "")
	}
}

func (m *Machine) note(change event.Change, why Cause) {
	m.steps = append(m.steps, Step{event.Movement{Change: change, State: m.state}, why})
}
