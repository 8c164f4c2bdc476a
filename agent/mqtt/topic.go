package mqtt

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"lintel/agent/event"
)

// Root begins every topic of events, and of commands to Lintel.
const Root = "lintel/"

const maxTopicBytes = 1024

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
func Topic(device string, kind event.Type) string { return Root + device + "/" + string(kind) }

// StatusTopic holds Online or Offline, retained.
func StatusTopic(device string) string { return Topic(device, statusLeaf) }

// BacklogTopic is where a device's late events go.
func BacklogTopic(device string) string { return Topic(device, backlogLeaf) }

// IsDoorTopic reports whether topic lies below a door of some device's, as its commands do.
func IsDoorTopic(topic string) bool {
	parts := strings.Split(topic, "/")
	return len(parts) > 3 && strings.HasPrefix(topic, Root) && parts[2] == "door"
}

// BacklogFor returns where an event on topic belongs once it is late, and
// false if topic is not one of fresh events.
func BacklogFor(topic string) (string, bool) {
	parts := strings.Split(topic, "/")
	if len(parts) != 3 || !strings.HasPrefix(topic, Root) || parts[2] == statusLeaf || parts[2] == backlogLeaf {
		return "", false
	}
	return BacklogTopic(parts[1]), true
}

// ValidateTopic checks a topic that a user has given. A broker hangs up on a bad one.
func ValidateTopic(topic string) error {
	if !fit(topic, maxTopicBytes, "+#") || topic[0] == '$' {
		return fmt.Errorf("%.60q is not an MQTT topic; use 1 to %d bytes of printable text, without + or # and not beginning with $", topic, maxTopicBytes)
	}
	return nil
}

func fit(text string, maxBytes int, banned string) bool {
	unfit := func(r rune) bool { return strings.ContainsRune(banned, r) || !unicode.IsPrint(r) }
	return text != "" && len(text) <= maxBytes && utf8.ValidString(text) && !strings.ContainsFunc(text, unfit)
}
