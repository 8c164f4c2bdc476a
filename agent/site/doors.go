package site

import (
	"maps"
	"slices"
	"strings"

	"lintel/agent/config"
	"lintel/agent/fleet"
)

// Each device's doors come from its own file, so it tells them in its note.

// noteLead keeps the note of a device without doors from passing for none.
const noteLead = "doors"

func (m *Member) ownDoors() []byte {
	return []byte(strings.Join(append([]string{noteLead}, m.Book.OwnDoors()...), " "))
}

// doorsOf gives those that another device has now, or else had when it was last heard.
func (m *Member) doorsOf(member fleet.Member) []string {
	names, ok := strings.CutPrefix(string(member.Note), noteLead)
	if !ok {
		return m.replica.Place().Doors[member.ID]
	}
	return slices.DeleteFunc(strings.Fields(names), func(name string) bool { return !config.IsDoorName(name) })
}

// rememberDoors lets rules be written for a device that is switched off. It writes only what is news.
func (m *Member) rememberDoors(s fleet.Status) error {
	doors := map[string][]string{}
	for _, member := range living(s.Members) {
		if names := m.doorsOf(member); member.ID != s.ID && len(names) > 0 {
			doors[member.ID] = names
		}
	}
	if maps.EqualFunc(doors, m.replica.Place().Doors, slices.Equal) {
		return nil
	}
	m.replica.Lock()
	defer m.replica.Unlock()
	place := m.replica.Place()
	place.Doors = doors
	return m.replica.SetPlace(place)
}
