package homeassistant

import (
	"cmp"
	"strings"
)

// Prefix is the one below which devices describe themselves; empty for the usual.
// It tells a broker whose each topic is.
type Prefix string

// Holds reports whether topic may be some device's.
func (p Prefix) Holds(topic string) bool {
	return topic != birthTopic && strings.HasPrefix(topic, cmp.Or(string(p), usualPrefix)+"/")
}

// Branches returns how the topics of one device begin.
func (p Prefix) Branches(device string) []string {
	t := topicsOf(string(p), device)
	return []string{t.base, strings.TrimSuffix(t.config, "config")}
}
