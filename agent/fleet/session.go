package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	random "math/rand/v2"
	"strings"
	"time"

	"lintel/agent/fleet/seal"
	"lintel/agent/mqtt"
)

const (
	// echoRetry is how long an echo is waited for, as a full queue drops that too.
	echoRetry = 2 * time.Second
	// putsAtOnce, each tick, keeps an import within what doors can take.
	putsAtOnce = 64
	// rosterPause is the least time between two publications of one roster.
	rosterPause = time.Second
)

var (
	errLost = errors.New("the connection to the MQTT broker was lost")
	errMute = errors.New("the MQTT broker passes on nothing under " + mqtt.FleetRoot + "; let this user read and write " + mqtt.FleetRoot + "#")
)

// session is what holds for one connection. The Node's lock guards it.
type session struct {
	*site
	link Link
	// spawn runs work apart, and then what that returns under the lock.
	spawn func(work func(context.Context) func())
	// ready says that the broker has replayed the roster, the keys and the sums. Until then nothing is published.
	ready bool
	echo  *echo

	// brokerRoster is the digest of what the broker has, and sentRoster of what was last sent.
	brokerRoster, sentRoster seal.Digest
	rosterDue                time.Time
	// keyed is the ring that each member has been sent, and allKeyed the ring and roster for which all have.
	keyed    map[string]seal.Digest
	allKeyed [2]seal.Digest

	shards [shards]shard
	audit  *audit
	// window is how many shards the next audit may fetch.
	window int
	// came has yet to be settled, and seen is what a manager saw retained meanwhile.
	came arrivals
	seen map[slot]sighting

	pulseDue, putDue, lastChange time.Time
	fetches                      map[*fetch]bool
	asks                         map[stamp]awaited
	answering                    int
}

// echo is a message to oneself. A broker sends in order, so it ends the replay of what was subscribed to before.
type echo struct {
	word        string
	first, last time.Time
	then        func()
}

func newSession(s *site, link Link) *session {
	c := &session{
		site: s, link: link, window: 1, keyed: map[string]seal.Digest{}, came: arrivals{}, seen: map[slot]sighting{},
		fetches: map[*fetch]bool{}, asks: map[stamp]awaited{},
	}
	t, me := s.topics, s.me.ID
	// Each is needed to read the next.
	for _, filter := range []string{t.of(echoKind, me), t.roster(), t.of(keysKind, me+"/+"), t.of(letterKind, me), t.of(newsKind, "+/+"), t.of(sumKind, "+")} {
		link.Subscribe(filter)
	}
	c.afterReplay(func() {
		c.ready = true
		for shard := range shards {
			c.suspect(byte(shard))
		}
		c.announce()
		c.pulse(true)
	})
	return c
}

func (c *session) afterReplay(then func()) {
	c.echo = &echo{word: rand.Text(), first: time.Now(), then: then}
	c.sendEcho()
}

func (c *session) sendEcho() {
	c.echo.last = time.Now()
	c.link.Publish(c.topics.of(echoKind, c.me.ID), []byte(c.echo.word), false)
}

// receiveFrom takes a message and those that wait behind it, and stores their records together.
func (c *session) receiveFrom(m mqtt.Message) {
	c.receive(m)
	for range batch {
		if len(c.link.Messages()) == 0 {
			break
		}
		c.receive(<-c.link.Messages())
	}
	c.settleNews()
}

func (c *session) receive(m mqtt.Message) {
	if c.role() == Expelled {
		return
	}
	rest, ours := strings.CutPrefix(m.Topic, string(c.topics))
	if !ours {
		c.receiveHello(m)
		return
	}
	switch kind, rest, _ := strings.Cut(rest, "/"); kind {
	case echoKind:
		if e := c.echo; e != nil && e.word == string(m.Payload) {
			c.echo = nil
			c.settleNews()
			e.then()
		}
	case rosterKind:
		c.receiveRoster(m.Payload)
	case keysKind, letterKind:
		c.receiveLetter(m)
	case newsKind:
		c.receiveNews(rest, m.Payload)
	case recordKind:
		c.receiveRetained(rest, m)
	case sumKind:
		c.receiveSum(rest, m.Payload)
	case attachmentKind:
		c.receiveAttachment(m)
	}
}

// step does what is due, and says how long to rest.
func (c *session) step() time.Duration {
	now := time.Now()
	if c.echo != nil && now.Sub(c.echo.last) > echoRetry {
		c.sendEcho()
	}
	if !c.ready {
		return echoRetry
	}
	c.announce()
	c.tendInvitations()
	c.publishUnstored()
	c.publishEdits(now)
	waiting := c.beginAudit(now)
	if !now.Before(c.pulseDue) {
		c.pulse(false)
	}
	if waiting || c.echo != nil || c.busy() || len(c.unshared) > 0 || c.brokerRoster != c.roster.Digest {
		return tick
	}
	return time.Until(c.pulseDue)
}

// busy says that the broker does not yet have all that was written here.
func (c *session) busy() bool { return len(c.unread)+len(c.unsent)+len(c.imported) > 0 }

func (c *session) receiveRoster(data []byte) {
	if c.brokerRoster = seal.Sum(data); c.brokerRoster == c.roster.Digest {
		return
	}
	if r := c.roster.Merge(data); r.Digest != c.roster.Digest {
		c.settleNews()
		c.setRoster(r)
		c.save()
		c.pulseSoon()
		for shard := range shards {
			c.suspect(byte(shard))
		}
	}
}

// announce puts the roster back if the broker's differs, and hands out a manager's keys.
func (c *session) announce() {
	now := time.Now()
	switch {
	case c.brokerRoster == c.roster.Digest:
		c.rosterDue = time.Time{}
	case c.role().Manages() && c.sentRoster != c.roster.Digest, !c.rosterDue.IsZero() && now.After(c.rosterDue):
		c.link.Publish(c.topics.roster(), c.roster.Bytes(), true)
		c.sentRoster, c.rosterDue = c.roster.Digest, now.Add(rosterPause+c.turn())
	case c.rosterDue.IsZero():
		c.rosterDue = now.Add(c.turn())
	}
	c.handOutKeys()
}

// turn is how long to leave a repair to others: managers go first, and doors one by one.
func (c *session) turn() time.Duration {
	if c.role().Manages() {
		return 0
	}
	return time.Second + random.N(time.Duration(c.roster.Size())*200*time.Millisecond)
}

// publishEdits sends what was written here, and then the sums of its shards.
func (c *session) publishEdits(now time.Time) {
	due := !now.Before(c.putDue)
	if due || len(c.unsent) <= putsAtOnce {
		for _, id := range c.unsent.pop(putsAtOnce) {
			for _, m := range c.put(id) {
				c.link.Publish(c.topics.at(newsKind, c.slot(id)), m, false)
			}
		}
	}
	if due {
		c.putDue = now.Add(tick)
		for _, id := range c.imported.pop(putsAtOnce) {
			c.put(id)
		}
	}
	if !c.busy() {
		c.publishSums()
		c.publishAttachment()
	}
}

func (c *session) put(id string) []seal.Signed {
	c.shards[c.slot(id)[0]].unsummed = true
	return c.putBack(id, seal.Digest{})
}
