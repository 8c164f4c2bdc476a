package fleet

import (
	"slices"

	"lintel/agent/fleet/roster"
	"lintel/agent/fleet/seal"
)

// maxKeys bounds a ring, which a stolen manager could otherwise swell until it fitted in no letter.
const maxKeys = 1024

// keys is a member's ring, for another.
type keys struct {
	// Expelled are those who must not have them.
	Expelled []string `json:"expelled"`
	// Ring begins with the key that a manager writes under.
	Ring []seal.EpochKey `json:"ring"`
}

// handOutKeys sends a manager's ring to each member that has not had it.
func (c *session) handOutKeys() {
	now := [...]seal.Digest{c.ring.Digest, c.roster.Digest}
	if !c.role().Manages() || c.allKeyed == now {
		return
	}
	c.allKeyed = now
	for _, m := range c.others() {
		if c.keyed[m.ID] != c.ring.Digest {
			c.sendKeys(m)
		}
	}
}

func (c *session) sendKeys(to roster.Member) {
	k := &keys{Expelled: c.roster.Expelled, Ring: c.ring.Keys()}
	if c.role().Manages() {
		k.Ring = slices.Insert(k.Ring, 0, c.ring.Own(c.roster.Epoch))
	}
	c.keyed[to.ID] = c.ring.Digest
	c.post(to, letter{Keys: k})
}

func (c *session) receiveKeys(from roster.Member, k *keys) {
	// A member that had a key but had not heard who must not would pass it on to them.
	if len(k.Ring) == 0 || slices.ContainsFunc(k.Expelled, func(id string) bool { return c.roster.Member(id).Role != Expelled }) {
		return
	}
	before := c.ring.Digest
	switch {
	case from.Role == Door:
		// It gives back to a manager restored from a backup what that has written under since.
		c.ring.Add(slices.DeleteFunc(k.Ring, func(key seal.EpochKey) bool { return key != c.ring.Own(key.Epoch) })...)
	case from.Role == Founder, max(len(k.Ring), c.ring.Len()) < maxKeys:
		c.ring.Add(k.Ring...)
	case k.Ring[0].Epoch == c.roster.Epoch && c.keyedBy[from.ID] != c.roster.Epoch:
		c.keyedBy[from.ID] = c.roster.Epoch
		c.ring.Add(k.Ring[0])
	}
	if c.ring.Digest != before {
		c.save()
		c.pulseSoon()
	}
}
