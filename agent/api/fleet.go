package api

import (
	"context"
	"errors"
	"fmt"
	"time"

	"lintel/agent/auth"
	"lintel/agent/event"
	"lintel/agent/replica"
	"lintel/agent/site"
)

// The operations on the site of several devices that this one may be part of.
// Most give the site as it then stands.
var (
	GetFleet          = operation("fleet", auth.Viewer, func(s *Service, _ context.Context, _ None) (site.Status, error) { return s.Fleet.Status(), nil })
	FoundFleet        = fleetChange("fleet.init", auth.Admin, func(s *Service, _ context.Context, _ None) ([]string, error) { return nil, s.Fleet.Found() })
	InviteDevice      = operation("fleet.invite", auth.Admin, (*Service).inviteDevice)
	JoinFleet         = fleetChange("fleet.join", auth.Admin, (*Service).joinFleet)
	LeaveFleet        = fleetChange("fleet.leave", auth.Admin, (*Service).leaveFleet)
	PromoteDevice     = fleetChange("fleet.promote", auth.Admin, (*Service).promoteDevice)
	ExpelDevice       = fleetChange("fleet.expel", auth.Admin, (*Service).expelDevice)
	BeginSiteLockdown = siteLockdown("site_lockdown.begin", auth.Operator, true)
	EndSiteLockdown   = siteLockdown("site_lockdown.end", auth.Admin, false)
)

// Joining is a manager's code. Erase agrees to the loss of the people and rules that this device has.
type Joining struct {
	Code  string `json:"code"`
	Erase bool   `json:"erase"`
}

// Leaving says what becomes of the site's people here.
type Leaving struct {
	People site.Fate `json:"people"`
}

// Expulsion names a device, and those that it invited which are to stay.
type Expulsion struct {
	Device string   `json:"-"`
	Keep   []string `json:"keep"`
}

func (s *Service) openFleet() (err error) {
	s.Fleet, err = site.Open(site.Options{Device: s.Config.Device, People: s.people, Gallery: s.Gallery, Book: s.Access, Received: s.recordReceipt, Answer: s.answerSearch, Log: s.log})
	if s.Fleet == nil {
		return err
	}
	s.Damage = errors.Join(s.Damage, err)
	s.Retention.SetPlace(s.Fleet.Place())
	return nil
}

// fleetChange journals a change with the details that it returns.
func fleetChange[In any](action string, role auth.Role, change func(*Service, context.Context, In) ([]string, error)) Operation[In, site.Status] {
	return operation(action, role, func(s *Service, ctx context.Context, in In) (site.Status, error) {
		details, err := change(s, ctx, in)
		return s.Fleet.Status(), s.record(ctx, err, action, details...)
	})
}

func (s *Service) inviteDevice(ctx context.Context, _ None) (site.Invitation, error) {
	invitation, err := s.Fleet.Invite()
	return invitation, s.record(ctx, err, "fleet.invite")
}

func (s *Service) joinFleet(ctx context.Context, j Joining) ([]string, error) {
	erased, err := s.Fleet.Join(ctx, j.Code, j.Erase)
	return []string{fmt.Sprint(erased, " erased")}, err
}

func (s *Service) leaveFleet(ctx context.Context, l Leaving) ([]string, error) {
	lockedDown := s.Fleet.Status().Lockdown
	erased, err := s.Fleet.Leave(l.People, func() error {
		// To leave must not be a way out of the site's lockdown.
		if lockedDown && len(s.Config.Doors) > 0 {
			return s.DoorControls().Lockdown(ctx, "", true)
		}
		return nil
	})
	return []string{fmt.Sprint(erased, " erased")}, err
}

func (s *Service) promoteDevice(_ context.Context, device string) ([]string, error) {
	name, err := s.Fleet.Promote(device)
	return []string{name}, err
}

func (s *Service) expelDevice(_ context.Context, e Expulsion) ([]string, error) {
	return s.Fleet.Expel(e.Device, e.Keep...)
}

func siteLockdown(action string, role auth.Role, on bool) Operation[None, site.Status] {
	return fleetChange(action, role, func(s *Service, _ context.Context, _ None) ([]string, error) { return nil, s.Fleet.SetLockdown(on) })
}

// recordReceipt journals what has come from the site. Who made it is in the journal of their manager.
func (s *Service) recordReceipt(r replica.Receipt) {
	// More are journalled as one change, so that they cannot push the others out.
	const mostNamed = 20
	var changes []Change
	note := func(action, detail string, person *event.Person) {
		changes = append(changes, Change{Time: time.Now().UTC(), By: auth.TheSite, Action: action, Detail: detail, Person: person})
	}
	for _, kind := range []struct {
		verb   string
		people []string
	}{{"add", r.Added}, {"change", r.Changed}, {"remove", r.Erased}} {
		if len(kind.people) > mostNamed {
			note("people."+kind.verb, fmt.Sprint(len(kind.people), " people"), nil)
			continue
		}
		for _, id := range kind.people {
			note("person."+kind.verb, "", &event.Person{ID: id})
		}
	}
	if r.Policy {
		note("rules.change", "", nil)
	}
	if r.Lockdown && s.Fleet.Held() != nil {
		note("site_lockdown.begin", "", nil)
	} else if r.Lockdown {
		note("site_lockdown.end", "", nil)
	}
	if changes != nil {
		s.recordAll(changes...)
	}
}
