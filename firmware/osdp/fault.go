package osdp

import (
	"errors"
	"fmt"
	"time"
)

// contact is how far the panel has got. Only the furthest is reported, so the
// fault stays the same while a panel goes round its retries.
type contact int

const (
	silence contact = iota
	noise
	otherReaders
	inTheClear
	wrongKey
)

const (
	noiseLimit = 64              // more bytes than lie between two frames on a sound bus
	settleFor  = 2 * time.Second // longer than a handshake
)

var errNoKey = errors.New("the reader has no key; give it the panel's as `key`, or set `commissioning: true` and let the panel send one")

// reach notes how far the panel has got, unless the link was working a moment ago.
func (d *device) reach(c contact, now time.Time) {
	if c > d.contact && now.Sub(d.trusted) > settleFor {
		d.contact, d.reached = c, now
	}
}

// health gives the link's fault. That is not known on a port just opened, nor
// while the panel is making progress.
func (d *device) health(opened, now time.Time) (known bool, fault error) {
	if now.Sub(d.trusted) <= offlineAfter {
		return true, nil
	}
	return d.key.IsZero() || now.Sub(opened) > offlineAfter && now.Sub(d.reached) > settleFor, d.diagnose()
}

// diagnose says why no card can be sent.
func (d *device) diagnose() error {
	switch {
	case d.refusal != nil:
		return d.refusal
	case d.key.IsZero() && !d.mayCommission:
		return errNoKey
	case d.contact == noise:
		return fmt.Errorf("only noise arrives; see that the panel runs at %d baud, or swap the wires A and B", d.Baud)
	case d.contact == otherReaders:
		return fmt.Errorf("the panel polls other readers, but not address %d; add that address to the panel", d.Address)
	case d.commissioning():
		return errors.New("the reader is being commissioned, and whoever is on the bus can set its key; have the panel set it now")
	case d.contact == inTheClear:
		return errors.New("the panel talks in the clear; turn on Secure Channel for this reader in the panel")
	case d.contact == wrongKey:
		return errors.New("the panel has not shown that it holds the reader's key; give both the same key, or commission the reader again")
	}
	return errors.New("the panel is not polling; check its power and the RS-485 wiring")
}
