package fleet

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"lintel/agent/fleet/roster"
	"lintel/agent/fleet/seal"
)

const (
	// beat is how often a member compares itself with each manager.
	beat   = 15 * time.Second
	lately = 3 * beat
	// opening is the number of replies that a first pulse may draw.
	opening = 2
)

// pulse says what a member holds.
type pulse struct {
	Records seal.Digest `json:"records"`
	Roster  seal.Digest `json:"roster"`
	Keys    seal.Digest `json:"keys"`
	Joining bool        `json:"joining,omitempty"`
	// Sums are a manager's, for a member that differs.
	Sums    []byte `json:"sums,omitempty"`
	Note    []byte `json:"note,omitempty"`
	Replies int    `json:"replies,omitempty"`
}

// peer is the last fresh pulse of another member's.
type peer struct {
	pulse
	stamp         stamp
	heard, agreed time.Time
}

func (p *peer) recent() bool { return p != nil && time.Since(p.heard) < lately }

func (s *site) records() seal.Digest { return seal.Sum(s.index.allSums()) }

func (s *site) agrees(p *pulse) bool {
	return p.Records == s.records() && p.Roster == s.roster.Digest && !p.Joining && !s.Joining
}

// pulse opens an exchange with each manager or, from a manager that has just connected, with all.
func (c *session) pulse(all bool) {
	c.pulseDue = time.Now().Add(beat - rand.N(beat/8))
	for _, m := range c.others() {
		if m.Role.Manages() || all && c.role().Manages() {
			c.sendPulse(m, c.stampOf(m.ID), opening, false)
		}
	}
	maps.DeleteFunc(c.answered, func(_ stamp, at time.Time) bool { return time.Since(at) > lately })
	for shard := range shards {
		c.suspect(byte(shard))
	}
	c.retry()
}

// retry is for what has yet to be stored.
func (s *site) retry() {
	if s.unsaved {
		s.save()
	}
	s.unread.push(s.failed.pop(len(s.failed))...)
}

func (s *site) stampOf(id string) stamp {
	if p := s.peers[id]; p != nil {
		return p.stamp
	}
	return stamp{}
}

// pulseSoon tells the managers of a change, the later the more members there are to do so.
func (c *session) pulseSoon() {
	spread := time.Duration(c.roster.Size()) * 10 * time.Millisecond
	if soon := time.Now().Add(time.Second/2 + spread); c.pulseDue.After(soon.Add(spread)) {
		c.pulseDue = soon.Add(rand.N(spread))
	}
}

func (c *session) sendPulse(to roster.Member, quote stamp, replies int, sums bool) {
	p := &pulse{Records: c.records(), Roster: c.roster.Digest, Keys: c.ring.Digest, Joining: c.Joining, Replies: replies}
	if sums {
		p.Sums = c.index.allSums()
	}
	if c.Note != nil {
		p.Note = c.Note()
	}
	c.post(to, letter{Quote: quote, Pulse: p})
}

func (c *session) receivePulse(from roster.Member, l letter) {
	p, last := l.Pulse, c.stampOf(from.ID)
	if len(p.Note) > MaxNote {
		p.Note = nil
	}
	fresh := c.fresh(l.Quote) && (l.Stamp.Run != last.Run || l.Stamp.At > last.At)
	if fresh {
		c.hear(from, l)
	}
	if p.Replies > 0 {
		differs, replies := !c.agrees(p), 0
		if p.Replies == opening && (!fresh || differs && from.Role.Manages()) {
			replies = 1
		}
		// Sums that are about to change would send every door to audit in vain.
		steady := c.watchesAll() && !c.busy() && (p.Joining || time.Since(c.lastChange) > time.Second)
		c.sendPulse(from, l.Stamp, replies, differs && steady)
	}
}

func (c *session) hear(from roster.Member, l letter) {
	p := c.peers[from.ID]
	if p == nil {
		p = &peer{}
		c.peers[from.ID] = p
	}
	if !bytes.Equal(p.Note, l.Pulse.Note) {
		c.News()
	}
	p.pulse, p.stamp, p.heard = *l.Pulse, l.Stamp, time.Now()
	if p.Replies < opening {
		// The broker may have held it back, but not from before the stamp that it answers.
		p.heard = c.began.Add(l.Quote.At)
	}
	if c.agrees(&p.pulse) {
		p.agreed = p.heard
		if c.role().Manages() && c.Confirmed[from.ID] < c.erasures {
			c.Confirmed[from.ID], c.unsaved = c.erasures, true
		}
	}
	if p.Roster != c.roster.Digest {
		c.brokerRoster = seal.Digest{} // Whatever it claimed.
	} else if p.Keys != c.ring.Digest {
		c.sendKeys(from)
	}
	if !from.Role.Manages() || len(p.Sums) != shards*len(seal.Digest{}) {
		p.Sums = nil
		if from.Role.Manages() && c.Joining {
			c.pulseSoon()
		}
		return
	}
	for shard := range shards {
		c.suspect(byte(shard))
	}
}

// managersSums are what members of those roles lately said of a shard, under this roster.
func (s *site) managersSums(shard byte, roles ...Role) (sums []seal.Digest) {
	for id, p := range s.peers {
		if p.Sums != nil && p.recent() && p.Roster == s.roster.Digest && slices.Contains(roles, s.roster.Member(id).Role) {
			sums = append(sums, seal.Digest(p.Sums[int(shard)*len(seal.Digest{}):]))
		}
	}
	return sums
}
