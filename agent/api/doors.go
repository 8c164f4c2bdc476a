package api

import (
	"cmp"
	"context"
	"slices"

	"lintel/agent/auth"
	"lintel/agent/door"
	"lintel/agent/door/control"
	"lintel/agent/refusal"
)

// The operations on doors. Each takes a door's name and gives the doors as they
// then are. A lockdown with no name is at every door.
var (
	ListDoors     = operation("doors", auth.Viewer, func(s *Service, _ context.Context, _ None) (Doors, error) { return s.listDoors(""), nil })
	UnlockDoor    = operation("unlock", auth.Operator, (*Service).unlockDoor)
	LockDoor      = operation("lock", auth.Operator, (*Service).lockDoor)
	BeginLockdown = lockdown("lockdown.begin", auth.Operator, true)
	EndLockdown   = lockdown("lockdown.end", auth.Admin, false)
)

// Doors is some doors, in the file's order.
type Doors struct {
	Doors []door.Status `json:"doors"`
}

// DoorControls are the running doors, or without a daemon the stopped ones.
func (s *Service) DoorControls() door.Controls {
	if s.Doors == nil {
		return control.Stopped{Config: s.Config, Held: s.Fleet.Held() != nil}
	}
	return s.Doors
}

func (s *Service) listDoors(name string) Doors {
	return Doors{slices.DeleteFunc(s.DoorControls().Doors(), func(d door.Status) bool { return name != "" && d.Name != name })}
}

func (s *Service) unlockDoor(ctx context.Context, name string) (Doors, error) {
	caller := auth.From(ctx)
	err := s.DoorControls().Unlock(ctx, door.Remote{Door: name, By: string(caller.Kind) + ":" + caller.Name, AtMachine: caller.Kind == auth.Command})
	return s.listDoors(name), err
}

func (s *Service) lockDoor(ctx context.Context, name string) (Doors, error) {
	err := s.record(ctx, s.DoorControls().Lock(ctx, name), "door.lock", name)
	return s.listDoors(name), err
}

func lockdown(action string, role auth.Role, on bool) Operation[string, Doors] {
	return operation(action, role, func(s *Service, ctx context.Context, name string) (Doors, error) {
		err := s.DoorControls().Lockdown(ctx, name, on)
		// One that could not be saved has still taken effect.
		if err == nil || s.Doors != nil && refusal.KindOf(err) == refusal.Failed {
			_ = s.record(ctx, nil, action, cmp.Or(name, "all doors"))
		}
		return s.listDoors(name), err
	})
}
