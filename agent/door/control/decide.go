package control

import (
	"cmp"
	"time"

	"lintel/agent/access"
	"lintel/agent/door"
	"lintel/agent/door/ask"
	"lintel/agent/event"
	"lintel/agent/refusal"
	"lintel/firmware/osdp"
	"lintel/secret"
)

// The reasons for a denial that are the door's own.
const (
	lockedDown   = "lockdown"
	remoteOff    = "remote_unlock_off"
	noCard       = "no_card"
	notDelivered = "not_delivered"
)

// remoteRule is what a remote grant names as its rule.
const remoteRule = "remote"

// judge is an entrance as its porch knows it. The entrance's lock is held.
type judge entrance

func (j *judge) Admit(person string) (rule, reason string) {
	switch d := j.site.Rules.Decide(person, j.name, j.now); {
	case j.machine.State().Lockdown:
		return "", lockedDown
	case d.Granted:
		return d.Rule, ""
	case d.Reason == "":
		return "", string(access.NoRule)
	default:
		return "", string(d.Reason)
	}
}

func (j *judge) CheckPIN(person string, pin secret.Text) string {
	return string(j.site.Rules.CheckPIN(person, pin, j.now))
}

func (j *judge) PINHolder(pin secret.Text) (*event.Person, string) {
	id, reason := j.site.Rules.PINHolder(j.name, pin, j.now)
	holder := (*entrance)(j).person(id)
	if holder == nil && reason == "" {
		reason = access.UnknownPerson
	}
	return holder, string(reason)
}

func (j *judge) Prompt() { j.machine.Play(j.now, door.CueMore) }

func (j *judge) Decide(d ask.Decision) { (*entrance)(j).decide(d) }

// decide acts on a decision, and returns its event.
func (e *entrance) decide(d ask.Decision) *event.Event {
	var card access.Card
	toPanel := e.settings.Parts().Panel
	if d.Reason == "" && toPanel {
		var has bool
		if card, has = e.site.Rules.CardOf(d.Person.ID); !has {
			d.Rule, d.Reason = "", noCard
		}
	}
	switch {
	case d.Reason != "":
		e.machine.Play(e.now, door.CueDenied)
		return e.describe(e.note(event.Denied, d.Time), d)
	case e.settings.Shadow:
		return e.describe(e.noteChange(event.WouldGrant, d.Time), d)
	case toPanel:
		e.presenting.Go(func() { e.present(card, d) })
		return e.describe(e.noteChange(event.Sent, d.Time), d)
	}
	granted := e.describe(e.note(event.Granted, d.Time), d)
	e.granted = d.Time
	e.machine.Grant(e.now, d.Method != event.ByRemote)
	e.machine.Play(e.now, door.CueGranted)
	return granted
}

func (e *entrance) describe(noted *event.Event, d ask.Decision) *event.Event {
	noted.Person, noted.Sighting, noted.Reason = d.Person, d.Sighting, d.Reason
	noted.Decision = &event.Decision{Method: d.Method, Rule: d.Rule}
	if d.Sighting != nil {
		noted.Camera = e.settings.Camera
		e.site.KeepCrop(*noted, d.Picture)
	}
	return noted
}

// present sends a card to the panel, and shows the panel's verdict and not Lintel's own.
func (e *entrance) present(card access.Card, d ask.Decision) {
	verdict, err := e.harness.Present(e.ctx, card)
	if err != nil {
		e.site.Log.Warn("a card did not reach the panel", "door", e.name, "error", err)
	}
	e.do(func(now time.Time) {
		switch d.Time, d.Sighting = now, nil; {
		case err != nil:
			d.Rule, d.Reason = "", notDelivered
			e.decide(d)
		case verdict == osdp.Granted:
			e.describe(e.noteChange(event.PanelGranted, now), d)
			e.machine.Play(now, door.CueGranted)
		case verdict == osdp.Denied:
			e.describe(e.noteChange(event.PanelDenied, now), d)
			e.machine.Play(now, door.CueDenied)
		}
	})
}

func (e *entrance) unlock(r door.Remote) error {
	refused := errStopped
	e.do(func(now time.Time) {
		d := ask.Decision{Time: now, Method: event.ByRemote}
		switch refused = nil; {
		case e.settings.Parts().Panel:
			d.Reason, refused = remoteOff, refusal.Conflict.Errorf("the door %s is run by a panel; unlock it there", e.name)
		case !e.settings.RemoteUnlock && !r.AtMachine:
			d.Reason, refused = remoteOff, refusal.Forbidden.Errorf("the door %s cannot be unlocked from afar; allow that with `remote_unlock: true` in the configuration", e.name)
		case e.machine.State().Lockdown:
			d.Reason, refused = lockedDown, refusal.Conflict.Errorf("the door %s is in lockdown; end that first", e.name)
		case e.settings.Shadow:
			d.Rule, refused = remoteRule, refusal.Conflict.Errorf("the door %s is in shadow mode, and drives no lock", e.name)
		default:
			d.Rule = remoteRule
		}
		e.decide(d).By = r.By
		if fault := cmp.Or(e.faults["lock"], e.faults["relay"]); refused == nil && fault != "" {
			refused = refusal.Unavailable.Errorf("the door %s was told to unlock, but may not have: %s", e.name, fault)
		}
	})
	return refused
}
