package access

import (
	"crypto/rand"
	"slices"
	"strings"

	"lintel/agent/refusal"
)

// In a site a door's name follows its device's, as in lobby/front, since many
// devices have a front. A name without a device then opens nothing.

// DoorOf is the name that a device's door has in a site.
func DoorOf(device, door string) string { return device + "/" + door }

// membership is this device's name in a site, and the doors of the others. It is empty outside one.
type membership struct {
	device string
	others Doors
}

func (m membership) name(ownDoor string) string {
	if m.device == "" {
		return ownDoor
	}
	return DoorOf(m.device, ownDoor)
}

func (m membership) all(own Doors) Doors {
	if m.device == "" {
		return own
	}
	all := slices.Clone(m.others)
	for _, door := range own {
		all = append(all, m.name(door))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// SetMembership gives this device's name in its site, and the doors of the other
// devices as DoorOf names them. An empty name stands for no site.
func (b *Book) SetMembership(device string, others Doors) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.membership = membership{device, others}
}

// inRules is the name that rules and permits have for one of this device's doors.
func (b *Book) inRules(ownDoor string) string {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.membership.name(ownDoor)
}

// withoutDevice finds the one door of the site that has a name.
func (d Doors) withoutDevice(name string) (string, error) {
	found := slices.DeleteFunc(slices.Clone(d), func(door string) bool {
		_, own, _ := strings.Cut(door, "/")
		return !strings.EqualFold(own, name)
	})
	switch len(found) {
	case 0:
		return "", refusal.Invalid.Errorf("there is no door %.64q; the site has %s", name, d.some())
	case 1:
		return found[0], nil
	}
	return "", refusal.Invalid.Errorf("several devices have a door %q; say which: %s", name, found.some())
}

func (d Doors) some() string {
	const most = 20
	if len(d) > most {
		return strings.Join(d[:most], ", ") + " and more, which `lintel fleet status` shows"
	}
	return strings.Join(d, ", ")
}

// ReadyForSite puts the device's name before each door in the rules and permits.
// It also makes the key of the PINs, or else two managers might each make one.
func (b *Book) ReadyForSite(device string) error {
	return b.renameDoors(func(door string) string {
		if strings.Contains(door, "/") {
			return door
		}
		return DoorOf(device, door)
	})
}

// StandAlone undoes ReadyForSite. The doors of other devices keep their names, which mean nothing here.
func (b *Book) StandAlone(device string) error {
	return b.renameDoors(func(door string) string { return strings.TrimPrefix(door, DoorOf(device, "")) })
}

func (b *Book) renameDoors(rename func(string) string) error {
	b.changing.Lock()
	defer b.changing.Unlock()
	renamed := func(doors []string) (all []string) {
		for _, door := range doors {
			if door = rename(door); !slices.Contains(all, door) {
				all = append(all, door)
			}
		}
		return all
	}
	c := change{permits: map[string]Permit{}, site: b.site.clone()}
	if c.site.PINKey == nil {
		c.site.PINKey = []byte(rand.Text())
	}
	for i, r := range c.site.Rules {
		c.site.Rules[i].Doors = renamed(r.Doors)
	}
	for person := range b.permits {
		if p := b.permits.of(person); !slices.Equal(p.Doors, renamed(p.Doors)) {
			p.Doors = renamed(p.Doors)
			c.permits[person] = p
		}
	}
	return b.commit(c)
}

// OwnDoors are those of this device's configuration, by the names that they have there.
func (b *Book) OwnDoors() Doors {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.doors
}
