package control

import (
	"context"
	"errors"

	"lintel/agent/config"
	"lintel/agent/door"
	"lintel/agent/event"
	"lintel/agent/refusal"
)

var errStopped = refusal.Unavailable.Errorf("the daemon is not running, so no door is unlocked; start it with `lintel serve`")

// Stopped is the doors of a configuration while no daemon runs them. They can be
// listed, and put into lockdown for its next start.
type Stopped struct {
	config.Config
	// Held says that the site keeps every door in lockdown.
	Held bool
}

// Doors lists them, as locked.
func (s Stopped) Doors() []door.Status {
	all, flags := []door.Status{}, lockdownsIn(string(s.DataDir))
	for _, d := range s.Config.Doors {
		all = append(all, statusOf(d, event.DoorState{Locked: true, Lockdown: s.Held || flags.holds(d.Name) || flags.inherits(d.Name, s.Config.Doors)}))
	}
	return all
}

// Changed never fires.
func (Stopped) Changed() <-chan struct{} { return nil }

// Unlock refuses.
func (Stopped) Unlock(context.Context, door.Remote) error { return errStopped }

// Lock refuses.
func (Stopped) Lock(context.Context, string) error { return errStopped }

// Lockdown saves it.
func (s Stopped) Lockdown(_ context.Context, name string, on bool) error {
	if _, err := pick(s.Config.Doors, name, func(d config.Door) string { return d.Name }); err != nil {
		return err
	}
	flags := lockdownsIn(string(s.DataDir))
	if err := flags.handOn(s.Config.Doors); err != nil {
		return err
	}
	var failed error
	if !on && name == "" {
		failed = flags.forget(flags.gone(s.Config.Doors))
	}
	for _, d := range s.Config.Doors {
		// A door that the site's flag alone holds needs its own, before that goes.
		picked := name == "" || name == d.Name
		failed = errors.Join(failed, flags.save(d.Name, picked && on || !picked && flags.holds(d.Name)))
	}
	return errors.Join(failed, flags.save(everyDoor, on && (name == "" || flags.has(everyDoor))))
}

func statusOf(d config.Door, state event.DoorState) door.Status {
	return door.Status{
		Name: d.Name, Camera: d.Camera, Asks: string(d.Asks), Warning: warningOf(d),
		Shadow: d.Shadow, RemoteUnlock: d.RemoteUnlock, Has: d.Parts(), State: state,
	}
}

func warningOf(d config.Door) string {
	if d.Camera == "" {
		return ""
	}
	return d.Asks.Warning()
}

// pick returns the door of that name, or with none all of them. It never returns none without an error.
func pick[T any](doors []T, name string, nameOf func(T) string) ([]T, error) {
	if len(doors) == 0 {
		return nil, refusal.NotFound.Errorf("there are no doors; add one under `doors` in the configuration")
	}
	if name == "" {
		return doors, nil
	}
	for _, d := range doors {
		if nameOf(d) == name {
			return []T{d}, nil
		}
	}
	return nil, noSuch(name)
}

func noSuch(name string) error {
	return refusal.NotFound.Errorf("there is no door named %q; `lintel door list` shows those there are", name)
}
