package replica

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"maps"

	"lintel/agent/access"
)

// A lockdown sorts before its end, and so wins over it. Each is followed by
// something random, so that to begin one again is an edit too.
const (
	lockdownFact = "state"
	lockedDown   = "0 down "
	lifted       = "1 lifted "
)

// LockedDown reports whether the whole site is. It never waits.
func (r *Replica) LockedDown() bool { return bytes.HasPrefix(*r.lockdown.Load(), []byte(lockedDown)) }

// SetLockdown begins or ends the site's. A beginning counts even if it cannot be stored.
func (r *Replica) SetLockdown(on bool) error {
	r.Lock()
	defer r.Unlock()
	state := []byte(lifted + rand.Text())
	if on {
		state = []byte(lockedDown + rand.Text())
		r.lockdown.Store(&state)
	}
	err := r.keep(lockdownNote, state)
	if err == nil {
		r.lockdown.Store(&state)
	}
	if r.Node.Changed(lockdownID); err != nil && on {
		return fmt.Errorf("the lockdown holds, and the daemon spreads it, but this device cannot store it: %w", err)
	}
	return err
}

// lockdownFacts are none if the state is in doubt.
func (r *Replica) lockdownFacts(last access.Facts) access.Facts {
	state := *r.lockdown.Load()
	if len(state) <= len(lockedDown) {
		return nil
	}
	facts := access.Facts{}
	maps.Copy(facts, last)
	facts[lockdownFact] = state
	return facts
}

func (r *Replica) loadLockdown() error {
	state, err := r.disk.SiteNote(lockdownNote)
	if kept, _ := r.disk.Note(noteOf(lockdownID)); err != nil || state == nil && kept != nil {
		state = []byte(lockedDown) // which holds this device alone, until the node has put the site's back
	}
	r.lockdown.Store(&state)
	return err
}
