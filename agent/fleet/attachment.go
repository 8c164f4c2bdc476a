package fleet

import (
	"context"
	"fmt"
	"time"

	"lintel/agent/mqtt"
)

// firstWant is how long the broker is given before the managers are asked. It doubles.
const firstWant = 50 * time.Millisecond

// fetch is a call of Fetch that waits.
type fetch struct {
	topic string
	came  chan []byte
}

// Fetch hands copies of a record's attachment to enough, until that returns
// true. Each is a manager's, but may be old or partial.
func (n *Node) Fetch(ctx context.Context, id string, enough func([]byte) bool) error {
	unlock := n.lock()
	c := n.session
	if c == nil || !c.ready {
		unlock()
		return ErrOffline
	}
	f := &fetch{c.topics.at(attachmentKind, c.slot(id)), make(chan []byte, 4)}
	c.fetches[f] = true
	c.link.Subscribe(f.topic)
	unlock()
	defer func() {
		defer n.lock()()
		c.endFetch(f)
	}()
	for wait, timer := firstWant, time.NewTimer(firstWant); ; {
		select {
		case attachment := <-f.came:
			if enough(attachment) {
				return nil
			}
		case <-timer.C:
			unlock := n.lock()
			c.want(id)
			unlock()
			wait = min(max(2*wait, time.Second), beat)
			timer.Reset(wait)
		case <-c.link.Lost():
			return ErrOffline
		case <-ctx.Done():
			return ErrNoAnswer
		}
	}
}

func (c *session) want(id string) {
	for _, m := range c.others() {
		if m.Role.Manages() {
			c.post(m, letter{Quote: c.stampOf(m.ID), Want: id})
		}
	}
}

func (c *session) endFetch(f *fetch) {
	delete(c.fetches, f)
	for other := range c.fetches {
		if other.topic == f.topic {
			return
		}
	}
	c.link.Unsubscribe(f.topic)
}

func (c *session) receiveAttachment(m mqtt.Message) {
	attachment, err := c.unseal(m.Topic, m.Payload, MaxAttachment)
	for f := range c.fetches {
		if err == nil && f.topic == m.Topic && len(f.came) < cap(f.came) {
			f.came <- attachment
		}
	}
}

// publishAttachment sends one of those that wait, so that a removal never waits for many.
func (c *session) publishAttachment() {
	for id, orClear := range c.unshared {
		delete(c.unshared, id)
		var attachment []byte
		var err error
		if c.holds(id) {
			attachment, err = c.Local.Attachment(id)
		}
		switch topic := c.topics.at(attachmentKind, c.slot(id)); {
		case err != nil:
			c.fail(err)
		case len(attachment) > MaxAttachment:
			c.fail(fmt.Errorf("the crops of %.64q cannot be shared, as they have more than %d bytes; remove some of their templates", id, MaxAttachment))
		case len(attachment) > 0:
			c.link.Publish(topic, c.seal(topic, attachment), true)
			return
		case orClear:
			c.link.Publish(topic, nil, true)
		}
	}
}
