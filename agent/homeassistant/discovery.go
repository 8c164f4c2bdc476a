package homeassistant

import (
	"context"
	"fmt"
	"time"

	"lintel/agent/health"
	"lintel/agent/mqtt"
)

// discovery is the message by which Home Assistant learns of a device.
type discovery struct {
	Device       device     `json:"device"`
	Origin       origin     `json:"origin"`
	Availability string     `json:"availability_topic"`
	Components   components `json:"components"`
}

type device struct {
	Identifiers []string `json:"identifiers"`
	Name        string   `json:"name"`
	Model       string   `json:"model"`
	Version     string   `json:"sw_version,omitempty"`
	Console     string   `json:"configuration_url,omitempty"`
}

type origin struct {
	Name    string `json:"name"`
	Version string `json:"sw_version,omitempty"`
}

// components are a device's entities, by key.
type components map[string]component

// component describes an entity. With nothing but its platform, it removes one.
type component struct {
	Platform           string   `json:"platform"`
	UniqueID           string   `json:"unique_id,omitempty"`
	Name               string   `json:"name,omitempty"`
	Class              string   `json:"device_class,omitempty"`
	Category           string   `json:"entity_category,omitempty"`
	Icon               string   `json:"icon,omitempty"`
	StateTopic         string   `json:"state_topic,omitempty"`
	ValueTemplate      string   `json:"value_template,omitempty"`
	AttributesTopic    string   `json:"json_attributes_topic,omitempty"`
	AttributesTemplate string   `json:"json_attributes_template,omitempty"`
	EventTypes         []string `json:"event_types,omitempty"`
	CommandTopic       string   `json:"command_topic,omitempty"`
	CommandTemplate    string   `json:"command_template,omitempty"`
	PayloadInstall     string   `json:"payload_install,omitempty"`
}

// state is one message for all entities, so a removed one leaves nothing behind.
type state struct {
	States map[string]string `json:"states"`
	Faults []health.Fault    `json:"faults"`
}

// show has the broker retain the entities and their states.
func (b *Bridge) show(announced *register) {
	now, present := state{map[string]string{}, b.Faults()}, components{}
	for _, e := range b.entities(now.Faults) {
		e.UniqueID = b.topics.id + "_" + e.key
		if e.StateTopic == "" {
			e.StateTopic, e.ValueTemplate = b.topics.state, fmt.Sprintf("{{ value_json.states.get('%s') }}", e.key)
			now.States[e.key] = e.state
		}
		present[e.key] = e.component
	}
	announced.update(present)
	b.MQTT.Retain(b.topics.config, encode(b.describe(announced.withRemovals())))
	b.MQTT.Retain(b.topics.state, encode(now))
}

// greet answers Home Assistant's birth. It removes only entities that it has
// heard of since it started, so those that went while it was away are first
// announced once more.
func (b *Bridge) greet(ctx context.Context, announced *register) {
	if announced.hasRemovals() &&
		b.send(ctx, b.topics.config, time.Second, b.describe(announced.Components)) &&
		b.send(ctx, b.topics.config, time.Second, b.describe(announced.withRemovals())) {
		announced.forgetRemovals()
	}
	b.MQTT.Resend()
	b.lastPerson.repeat()
}

// withdraw clears what an earlier run has left on the broker, which removes the device.
func (b *Bridge) withdraw(announced *register) {
	if len(announced.Components) > 0 {
		b.MQTT.Retain(b.topics.config, nil)
		b.MQTT.Retain(b.topics.state, nil)
	}
}

func (b *Bridge) describe(c components) discovery {
	return discovery{
		Device: device{Identifiers: []string{b.topics.id}, Name: b.Device, Model: "Lintel", Version: b.Version, Console: b.Console},
		Origin: origin{"Lintel", b.Version}, Availability: mqtt.StatusTopic(b.Device), Components: c,
	}
}
