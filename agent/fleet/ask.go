package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lintel/agent/fleet/roster"
)

// maxAnswering bounds the requests that a member works on at once.
const maxAnswering = 8

// parcel is a request or a reply.
type parcel struct {
	Body  []byte `json:"body,omitempty"`
	Error string `json:"error,omitempty"`
}

// awaited is a reply that Ask waits for.
type awaited struct {
	reply *Reply
	done  chan<- struct{}
}

// Ask sends a request to some members, or to all others, and gathers replies
// until ctx ends. It does not wait for a member that has not been heard lately.
func (n *Node) Ask(ctx context.Context, request []byte, ids ...string) ([]Reply, error) {
	if len(request) > MaxRequest {
		return nil, fmt.Errorf("a request may have %d bytes", MaxRequest)
	}
	var (
		c       *session
		replies []Reply
		asked   []stamp
		done    chan struct{}
	)
	err := n.manage(func(s *site) error {
		to := slices.DeleteFunc(s.others(), func(m roster.Member) bool { return len(ids) > 0 && !slices.Contains(ids, m.ID) })
		if len(to) < len(ids) {
			return ErrNoMember
		}
		c, replies, done = n.session, make([]Reply, len(to)), make(chan struct{}, len(to))
		for i, m := range to {
			replies[i] = Reply{ID: m.ID, Name: s.nameOf(m), Err: ErrNoAnswer}
			if p := s.peers[m.ID]; c != nil && c.ready && p.recent() {
				sent := c.post(m, letter{Quote: p.stamp, Request: &parcel{Body: request}})
				c.asks[sent], asked = awaited{&replies[i], done}, append(asked, sent)
			}
		}
		return nil
	})
	for range asked {
		select {
		case <-done:
		case <-c.link.Lost():
		case <-ctx.Done():
		}
	}
	defer n.lock()()
	for _, sent := range asked {
		delete(c.asks, sent)
	}
	return replies, err
}

func (c *session) receiveRequest(from roster.Member, l letter) {
	if _, again := c.answered[l.Stamp]; again || !c.fresh(l.Quote) {
		return
	}
	c.answered[l.Stamp] = time.Now()
	reply := func(body []byte, err error) {
		p := &parcel{Body: body}
		if len(body) > MaxRequest {
			err = fmt.Errorf("the reply has more than %d bytes", MaxRequest)
		}
		if err != nil {
			p = &parcel{Error: err.Error()}
		}
		if c.roster.Member(from.ID).Role.Manages() {
			c.post(from, letter{Quote: l.Stamp, Reply: p})
		}
	}
	if c.Answer == nil || c.answering == maxAnswering {
		reply(nil, errors.New("it takes no requests at present"))
		return
	}
	c.answering++
	name := c.nameOf(from)
	c.spawn(func(ctx context.Context) func() {
		ctx, cancel := context.WithTimeout(ctx, lately)
		defer cancel()
		body, err := c.Answer(ctx, name, l.Request.Body)
		return func() {
			c.answering--
			reply(body, err)
		}
	})
}

func (c *session) receiveReply(from roster.Member, l letter) {
	a, ok := c.asks[l.Quote]
	if !ok || a.reply.ID != from.ID {
		return
	}
	delete(c.asks, l.Quote)
	if a.reply.Body, a.reply.Err = l.Reply.Body, nil; l.Reply.Error != "" {
		a.reply.Err = errors.New(l.Reply.Error)
	}
	a.done <- struct{}{}
}
