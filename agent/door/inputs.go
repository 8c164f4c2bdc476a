package door

import (
	"time"

	"lintel/agent/event"
)

// Input is a switch at the door.
type Input int

// The inputs. Contact is active while the door is open.
const (
	Fire Input = iota
	Exit
	Contact
	Tamper
)

// Found tells the level that an input had when its line was claimed. That is no
// press and no break-in, so a miswired button never unlocks at a start.
func (m *Machine) Found(now time.Time, input Input, active bool) {
	if m.Tick(now); input == Contact {
		m.swing(now, active)
	} else if input != Exit {
		m.Sense(now, input, active)
	}
}

// Sense tells that an input has come to rest at its other level.
func (m *Machine) Sense(now time.Time, input Input, active bool) {
	m.Tick(now)
	switch {
	case input == Fire:
		if m.state.Fire {
			m.openSince = now
		}
		m.set(&m.state.Fire, active, event.Fire, event.FireEnded)
		m.moveLock(now, ByFire)
	case input == Tamper:
		m.set(&m.state.Tamper, active, event.Tamper, event.TamperEnded)
	case input == Exit && active:
		// The press is timed, and not its release, so a stuck button holds nothing open.
		m.exitEnds = now.Add(m.UnlockFor)
		m.note(event.ExitRequest, "")
		m.moveLock(now, "")
	case input == Contact && active == m.state.Open:
	case input == Contact && active:
		m.swing(now, true)
		if m.ForcedAlarm && m.state.Locked && now.Sub(m.lockedAt) > latchGrace {
			m.state.ForcedOpen = true
			m.note(event.ForcedOpen, "")
		}
	case input == Contact:
		m.swing(now, false)
		m.grantEnds, m.exitEnds = time.Time{}, time.Time{}
		m.moveLock(now, ByClosing)
	}
}

func (m *Machine) swing(now time.Time, open bool) {
	if !open {
		m.state.ForcedOpen, m.state.HeldOpen = false, false
	} else if !m.state.Open {
		m.openSince = now
	}
	m.set(&m.state.Open, open, event.Opened, event.Closed)
}
