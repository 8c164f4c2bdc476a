package homeassistant

import (
	"slices"
	"strings"

	"lintel/agent/door"
	"lintel/agent/event"
	"lintel/agent/health"
)

// The states that Home Assistant reads by default.
const (
	on, off          = "ON", "OFF"
	locked, unlocked = "LOCKED", "UNLOCKED"
	unknown          = "None"
)

// The kinds of event entity.
const (
	recognitionKind = "recognition"
	accessKind      = "access"
	activityKind    = "activity"
)

// The types of event that each of those shows. A door's other changes are states.
var (
	recognitionTypes = words(event.Match, event.Unknown, event.Spoof, event.Unusable)
	accessTypes      = words(event.Granted, event.Denied)
	activityTypes    = words(event.Rang, event.ExitRequest, event.WouldGrant, event.Sent, event.PanelGranted, event.PanelDenied)
)

// entity is one thing that Home Assistant shows. Without a topic of its own, it
// reads its state from the device's.
type entity struct {
	key, state string
	component
}

// entities lists all that there are now. Announcing, updating and removing them follows from this.
func (b *Bridge) entities(faults []health.Fault) []entity {
	problem := sensor("problem", "Problem", "problem", onOff(len(faults) > 0))
	problem.Category = "diagnostic"
	problem.AttributesTopic, problem.AttributesTemplate = b.topics.state, "{{ {'faults': value_json.faults} | to_json }}"
	all := []entity{problem, {key: "last_person", component: component{
		Platform: "sensor", Name: "Last person", Icon: "mdi:account",
		StateTopic: b.topics.lastPerson, ValueTemplate: "{{ value_json.state }}",
		AttributesTopic: b.topics.lastPerson, AttributesTemplate: "{{ value_json.seen | to_json }}",
	}}}
	if b.hasFeed() {
		all = append(all, b.updateEntity())
	}
	for _, camera := range b.Cameras() {
		all = append(all, b.cameraEntities(camera, faults)...)
	}
	for _, d := range b.Doors.Doors() {
		all = append(all, b.doorEntities(d)...)
	}
	return all
}

func (b *Bridge) cameraEntities(name string, faults []health.Fault) []entity {
	occupied := onOff(b.occupancy.holds(name))
	if slices.ContainsFunc(faults, func(f health.Fault) bool { return f.Name == "camera" && f.Camera == name }) {
		occupied = unknown
	}
	return []entity{
		b.eventEntity(recognitionKind, name, recognitionTypes),
		sensor(key("occupancy", name), name+" occupancy", "occupancy", occupied),
	}
}

func (b *Bridge) doorEntities(d door.Status) []entity {
	all := []entity{b.eventEntity(accessKind, d.Name, accessTypes), b.eventEntity(activityKind, d.Name, activityTypes)}
	for _, s := range []struct {
		name, class string
		wired, on   bool
	}{
		{"contact", "door", d.Has.Contact, d.State.Open},
		{"forced open", "safety", d.Has.Contact, d.State.ForcedOpen},
		{"held open", "problem", d.Has.Contact, d.State.HeldOpen},
		{"tamper", "tamper", d.Has.Tamper, d.State.Tamper},
		{"fire", "safety", d.Has.Fire, d.State.Fire},
		{"lockdown", "", true, d.State.Lockdown},
	} {
		if s.wired {
			all = append(all, sensor(key(strings.ReplaceAll(s.name, " ", "_"), d.Name), d.Name+" "+s.name, s.class, onOff(s.on)))
		}
	}
	if d.Has.Lock && !d.Shadow {
		all = append(all, entity{key("lock", d.Name), lockState(d), component{
			Platform: "lock", Name: d.Name, CommandTopic: CommandTopic(b.Device, d.Name), CommandTemplate: commandTemplate,
		}})
	}
	return all
}

func lockState(d door.Status) string {
	switch {
	case d.Fault != "":
		return unknown // the lock may not have done as it was told
	case d.State.Locked:
		return locked
	}
	return unlocked
}

func (b *Bridge) eventEntity(kind, owner string, types []string) entity {
	key := key(kind, owner)
	return entity{key: key, component: component{Platform: "event", Name: owner + " " + kind, StateTopic: b.topics.events(key), EventTypes: types}}
}

func sensor(key, name, class, state string) entity {
	return entity{key, state, component{Platform: "binary_sensor", Name: name, Class: class}}
}

func onOff(is bool) string {
	if is {
		return on
	}
	return off
}

func words[T ~string](values ...T) (all []string) {
	for _, v := range values {
		all = append(all, string(v))
	}
	return all
}
