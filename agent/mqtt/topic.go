package mqtt

import (
	"strings"

	"lintel/agent/event"
)

// The last parts of the topics that are not an event's type.
const (
	statusLeaf  = "status"
	backlogLeaf = "backlog"
)

// The payloads of the status topic.
const (
	Online  = "online"
	Offline = "offline"
)

// Topic is where a device's fresh events of one type go.
func Topic(device string, kind event.Type) string { return "lintel/" + device + "/" + string(kind) }

// StatusTopic holds Online or Offline, retained.
func StatusTopic(device string) string { return Topic(device, statusLeaf) }

// BacklogTopic is where a device's late events go.
func BacklogTopic(device string) string { return Topic(device, backlogLeaf) }

// BacklogFor returns where an event on topic belongs once it is late, and
// false if topic is not one of fresh events.
func BacklogFor(topic string) (string, bool) {
	parts := strings.Split(topic, "/")
	if len(parts) != 3 || parts[2] == statusLeaf || parts[2] == backlogLeaf {
		return "", false
	}
	return BacklogTopic(parts[1]), true
}
