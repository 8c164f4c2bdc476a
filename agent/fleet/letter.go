package fleet

import (
	"encoding/json"
	"time"

	"lintel/agent/fleet/record"
	"lintel/agent/fleet/roster"
	"lintel/agent/fleet/seal"
	"lintel/agent/mqtt"
)

// maxLetter allows for a request in base64.
const maxLetter = 2 * MaxRequest

// stamp is a moment in one member's run, by its monotonic clock. A letter that
// quotes it was written later, and only that member can tell how long ago that is.
type stamp struct {
	Run record.Actor  `json:"run"`
	At  time.Duration `json:"at"`
}

// letter is from one member to another: signed, and encrypted for that one alone.
type letter struct {
	Stamp stamp `json:"stamp"`
	// Quote is the receiver's.
	Quote stamp `json:"quote"`

	Pulse   *pulse  `json:"pulse,omitempty"`
	Keys    *keys   `json:"keys,omitempty"`
	Request *parcel `json:"request,omitempty"`
	Reply   *parcel `json:"reply,omitempty"`
	// Want is the id of a record whose attachment the broker lacks.
	Want string `json:"want,omitempty"`
}

func (s *site) stamp() stamp {
	s.lastStamp = max(time.Since(s.began), s.lastStamp+1)
	return stamp{s.run, s.lastStamp}
}

// fresh reports whether a quoted stamp is this run's, and recent.
func (s *site) fresh(quote stamp) bool {
	return quote.Run == s.run && quote.At <= s.lastStamp && time.Since(s.began)-quote.At < lately
}

// post returns the letter's stamp.
func (c *session) post(to roster.Member, l letter) stamp {
	l.Stamp = c.stamp()
	topic := c.topics.of(letterKind, to.ID)
	if l.Keys != nil {
		topic = c.topics.of(keysKind, to.ID+"/"+c.me.ID)
	}
	plain, err := json.Marshal(l)
	if err == nil {
		// With the sender bound in, another member cannot sign it as its own.
		plain, err = to.Public.Seal(topic+" "+c.me.ID, plain)
	}
	if err != nil {
		c.Log.Debug("cannot write to a member of the site", "member", to.ID, "error", err)
	} else {
		c.link.Publish(topic, c.me.Sign(topic, plain), l.Keys != nil)
	}
	return l.Stamp
}

func (c *session) receiveLetter(m mqtt.Message) {
	signed := seal.Signed(m.Payload)
	from := c.roster.Member(signed.Signer())
	// Doors have nothing to say to each other.
	if len(signed) > maxLetter || from.Role == Expelled || !from.Role.Manages() && !c.roster.Member(c.me.ID).Role.Manages() || !from.Public.Verify(m.Topic, signed) {
		return
	}
	var l letter
	if plain, err := c.me.Open(m.Topic+" "+from.ID, signed.Body()); err != nil || json.Unmarshal(plain, &l) != nil {
		return
	}
	switch {
	case l.Keys != nil:
		c.receiveKeys(from, l.Keys)
	case !c.ready:
	case l.Pulse != nil:
		c.receivePulse(from, l)
	case l.Request != nil && from.Role.Manages():
		c.receiveRequest(from, l)
	case l.Reply != nil:
		c.receiveReply(from, l)
	case l.Want != "" && c.role().Manages() && c.fresh(l.Quote) && c.holds(l.Want) && !c.unshared[l.Want]:
		c.unshared[l.Want] = false
	}
}
