package replica

import (
	"bytes"
	"crypto/rand"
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
	r.Node.Changed(lockdownID)
	return err
}

func (r *Replica) loadLockdown() error {
	state, err := r.disk.SiteNote(lockdownNote)
	if err != nil {
		state = []byte(lockedDown) // which holds this device alone, as Read passes over it
	}
	r.lockdown.Store(&state)
	return err
}
