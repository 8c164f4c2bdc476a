package fleet

import (
	"bytes"
	"math/rand/v2"
	"slices"

	"lintel/agent/fleet/record"
)

// unstored is an edit that counts at this manager, and whose copy its disk would not take.
// A removal or a lockdown must reach the doors all the same.
type unstored struct {
	record.Version
	sent bool
}

// urgent is false for an edit that gives something. If this manager forgot it,
// and then took that thing away, the published copy would give it back.
func (s *site) urgent(last, edit record.Version) bool {
	was := last.Facts()
	for key, value := range edit.Facts() {
		if !bytes.Equal(value, was[key]) {
			return slices.Contains(s.Urgent, edit.ID)
		}
	}
	return true
}

func (s *site) noteUnstored(v record.Version) {
	if old := s.unstored[v.ID]; old == nil || old.Erased != v.Erased || !old.Facts().Equal(v.Facts()) {
		// The next try must not give this edit's number to another.
		s.unstored[v.ID], s.actor = &unstored{Version: v}, record.Actor(rand.Uint64())
	}
}

func (c *session) publishUnstored() {
	for id, u := range c.unstored {
		if u.sent {
			continue
		}
		signed, err := c.sign(u.Version)
		if u.sent = err == nil; u.sent {
			c.retain(signed)
			c.link.Publish(c.topics.at(newsKind, c.slot(id)), signed.signed, false)
		}
	}
}
