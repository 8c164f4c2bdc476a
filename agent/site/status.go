package site

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lintel/agent/fleet"
)

// Status is the site as this device sees it.
type Status struct {
	// Role is empty on a device that is in no site.
	Role   fleet.Role `json:"role,omitempty"`
	Site   string     `json:"site,omitempty"`
	Device string     `json:"device"`
	// Running says that a daemon runs here. Without one nothing is known of the others but who they are.
	Running   bool `json:"running"`
	Connected bool `json:"connected"`
	// Joining lasts until this device has all that the site holds.
	Joining  bool `json:"joining"`
	Lockdown bool `json:"lockdown"`
	People   int  `json:"people"`
	// Devices are by name. A manager hears from all of them, and a plain door only from managers.
	Devices []Device `json:"devices"`
	// Problems are those of this device, and what two managers have given to two people at once.
	Problems []string `json:"problems"`
}

// Device is one of a site's.
type Device struct {
	ID   string     `json:"id"`
	Name string     `json:"name"`
	Role fleet.Role `json:"role"`
	// This marks the device that tells.
	This      bool     `json:"this"`
	InvitedBy string   `json:"invited_by,omitempty"`
	Doors     []string `json:"doors"`
	// InStep says that it has lately been heard, and held the same as this device.
	InStep bool `json:"in_step"`
	// Heard and Stale are the seconds since it was heard, and since it was in step. -1 is not since this device started.
	Heard int `json:"heard"`
	Stale int `json:"stale"`
	// Unconfirmed lists the ids of removed people whom it may still hold.
	Unconfirmed []string `json:"unconfirmed"`
}

// Status tells how the site stands.
func (m *Member) Status() Status {
	s := m.node.Status()
	status := Status{
		Role: s.Role, Site: s.Site, Device: m.Device, Running: m.needDaemon() == nil, Connected: s.Connected, Joining: s.Joining,
		Lockdown: s.Role != "" && m.replica.LockedDown(), People: m.Gallery.Count(), Devices: []Device{}, Problems: []string{},
	}
	names := map[string]string{}
	for _, member := range s.Members {
		names[member.ID] = member.Name
	}
	for _, member := range s.Members {
		d := Device{
			ID: member.ID, Name: member.Name, Role: member.Role, This: member.ID == s.ID, InvitedBy: names[member.InvitedBy], Doors: append([]string{}, m.doorsOf(member)...),
			InStep: member.Current, Heard: seconds(member.Heard), Stale: seconds(member.Stale), Unconfirmed: append([]string{}, member.Unconfirmed...),
		}
		if d.This {
			status.Device, d.Doors = d.Name, append([]string{}, m.Book.OwnDoors()...)
		}
		status.Devices = append(status.Devices, d)
	}
	slices.SortFunc(status.Devices, func(a, b Device) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), cmp.Compare(a.ID, b.ID))
	})
	if s.Role == "" {
		return status
	}
	// What a plain door can do nothing about is told at the managers.
	problems := []error{ownFault(s)}
	if s.Role.Manages() {
		problems = slices.Concat(problems, m.clashes(), twinDevices(s))
	}
	for _, problem := range problems {
		if problem != nil {
			status.Problems = append(status.Problems, problem.Error())
		}
	}
	return status
}

func seconds(d time.Duration) int {
	if d == fleet.Never {
		return -1
	}
	return int(d.Seconds())
}
