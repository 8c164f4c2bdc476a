package access

import (
	"slices"
	"strings"

	"lintel/agent/refusal"
)

// Doors are the names of those in the configuration.
type Doors []string

// Find returns the configuration's spelling of a door's name.
func (d Doors) Find(name string) (string, error) {
	name = strings.TrimSpace(name)
	if slices.Contains(d, name) {
		return name, nil
	}
	if i := slices.IndexFunc(d, func(door string) bool { return strings.EqualFold(door, name) }); i >= 0 {
		return d[i], nil
	}
	if len(d) == 0 {
		return "", refusal.Invalid.Errorf("there is no door %.64q, nor any other; add it under `doors` in the configuration", name)
	}
	if strings.Contains(d[0], "/") {
		return d.withoutDevice(name)
	}
	return "", refusal.Invalid.Errorf("there is no door %.64q; the configuration has %s", name, strings.Join(d, ", "))
}

// Doors returns those that a rule or a permit may be given.
func (b *Book) Doors() Doors {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.membership.all(b.doors)
}

// SetDoors says which doors there are, and any hours that they keep of their own.
// Rules and permits go on naming a door that has gone.
func (b *Book) SetDoors(doors Doors, hours ...Schedule) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.doors, b.timedDoors = doors, slices.ContainsFunc(hours, Schedule.NeedsClock)
}
