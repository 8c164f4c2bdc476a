package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"lintel/agent/fleet/roster"
	"lintel/agent/fleet/seal"
	"lintel/agent/mqtt"
)

const (
	// InviteLife is how long a code works.
	InviteLife = 15 * time.Minute
	// codeLength in base32 makes 120 bits, as whoever watches the broker can guess offline.
	codeLength     = 24
	maxInvitations = 1000
	maxHello       = 2 << 10
	helloRetry     = time.Second
)

// meeting is where and under which key the holders of a code talk.
type meeting struct {
	hello, welcome string
	key            seal.Key
}

func meetingOf(code string) meeting {
	place := seal.Derive([]byte(code), "meeting place")
	root := mqtt.FleetRoot + "join/" + seal.ID(place[:])
	return meeting{root + "/hello", root + "/welcome", seal.Derive([]byte(code), "meeting key")}
}

// cleanCode forgives case, spaces, dashes, and digits typed for the letters that they look like.
func cleanCode(typed string) (string, bool) {
	code := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.In(r, unicode.Pd, unicode.Cf) {
			return -1
		}
		return unicode.ToUpper(r)
	}, strings.NewReplacer("0", "O", "1", "I", "8", "B").Replace(typed))
	return code, len(code) == codeLength && strings.Trim(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
}

type invitation struct {
	meeting
	made time.Time
	// guest is the id of the one device that it has admitted.
	guest string
	// heardBy is the session that has subscribed.
	heardBy *session
}

type hello struct {
	Public seal.Public `json:"public"`
	Name   string      `json:"name"`
}

// welcome is encrypted for the guest too, so that a code which leaks later opens nothing.
type welcome struct {
	Charter *charter `json:"charter,omitempty"`
	Refusal string   `json:"refusal,omitempty"`
}

// Invite returns a code that admits one door, while this node runs.
func (n *Node) Invite() (string, error) {
	code := rand.Text()[:codeLength]
	err := n.manage(func(s *site) error {
		if len(s.invitations) >= maxInvitations {
			return fmt.Errorf("%d codes have been made in %v; wait for some to expire", maxInvitations, InviteLife)
		}
		m := meetingOf(code)
		s.invitations[m.hello] = &invitation{meeting: m, made: time.Now()}
		return nil
	})
	if err != nil {
		return "", err
	}
	var groups []string
	for group := range slices.Chunk([]byte(code), 4) {
		groups = append(groups, string(group))
	}
	return strings.Join(groups, "-"), nil
}

func (c *session) tendInvitations() {
	for topic, in := range c.invitations {
		if time.Since(in.made) > InviteLife {
			delete(c.invitations, topic)
			c.link.Unsubscribe(topic)
		} else if in.heardBy != c {
			in.heardBy = c
			c.link.Subscribe(topic)
		}
	}
}

func (c *session) receiveHello(m mqtt.Message) {
	in := c.invitations[m.Topic]
	if in == nil || time.Since(in.made) > InviteLife || len(m.Payload) > maxHello {
		return
	}
	var h hello
	if plain, err := in.key.Open(m.Topic, m.Payload); err != nil || json.Unmarshal(plain, &h) != nil {
		return
	}
	var w welcome
	if err := c.admit(in, h); err != nil {
		w.Refusal = err.Error()
	} else {
		w.Charter = new(c.charterOf(c.roster))
	}
	c.announce()
	plain, err := json.Marshal(w)
	if err == nil {
		plain, err = h.Public.Seal(in.welcome, plain)
	}
	if err == nil {
		c.link.Publish(in.welcome, in.key.Seal(in.welcome, plain), false)
	}
}

// admit welcomes the same guest again, since a welcome may be lost.
func (s *site) admit(in *invitation, h hello) error {
	id := h.Public.ID()
	if in.guest == id && s.roster.Member(id).Role != Expelled {
		return nil
	}
	if in.guest != "" || s.roster.Member(id).ID != "" {
		return ErrCodeUsed
	}
	if err := mqtt.ValidateDevice(h.Name); err != nil {
		return err
	}
	if slices.ContainsFunc(s.roster.Members(), func(m roster.Member) bool { return m.Role != Expelled && strings.EqualFold(s.nameOf(m), h.Name) }) {
		return ErrNameTaken
	}
	if err := s.enact(s.roster.With(s.me, roster.Admit, s.named(h.Public, h.Name))); err != nil {
		return err
	}
	in.guest = id
	return nil
}

// Join returns when a manager has admitted this device. Run then fetches the records.
func (n *Node) Join(ctx context.Context, typed string) error {
	code, ok := cleanCode(typed)
	if !ok {
		return ErrBadCode
	}
	unlock := n.lock()
	if n.site != nil || n.joining {
		unlock()
		return ErrInSite
	}
	n.joining = true
	unlock()

	seed := seal.NewKey()
	charter, err := n.apply(ctx, meetingOf(code), seal.NewIdentity(seed))
	defer n.rouse()
	defer n.lock()()
	if n.joining = false; err != nil {
		return err
	}
	s := newSite(&n.options, state{charter: *charter, Seed: seed, Joining: true})
	if err := s.saveWith(s.roster); err != nil {
		return err
	}
	n.site = s
	return nil
}

// apply says hello until it is answered.
func (n *Node) apply(ctx context.Context, at meeting, me *seal.Identity) (*charter, error) {
	greeting, err := json.Marshal(hello{me.Public, n.options.Name})
	if err != nil {
		return nil, err
	}
	link, err := n.options.Dial(ctx)
	if err != nil {
		return nil, err
	}
	defer link.Close()
	link.Subscribe(at.welcome)
	for timer := time.NewTimer(0); ; {
		select {
		case <-timer.C:
			link.Publish(at.hello, at.key.Seal(at.hello, greeting), false)
			timer.Reset(helloRetry)
		case m := <-link.Messages():
			if w := at.read(me, m.Payload); w.Charter != nil {
				return w.Charter, nil
			} else if w.Refusal != "" {
				return nil, refusalOf(w.Refusal)
			}
		case <-link.Lost():
			return nil, errLost
		case <-ctx.Done():
			return nil, fmt.Errorf("%w from a manager; check the code, that it is under %.0f minutes old, that the manager which made it has run since, and that both use one broker and may read and write %s#", ErrNoAnswer, InviteLife.Minutes(), mqtt.FleetRoot)
		}
	}
}

// read returns an empty welcome for anything that is none.
func (m meeting) read(me *seal.Identity, payload []byte) (w welcome) {
	plain, err := m.key.Open(m.welcome, payload)
	if err == nil {
		plain, err = me.Open(m.welcome, plain)
	}
	if err != nil || json.Unmarshal(plain, &w) != nil {
		return welcome{}
	}
	return w
}

func refusalOf(words string) error {
	for _, known := range []error{ErrNameTaken, ErrCodeUsed} {
		if words == known.Error() {
			return known
		}
	}
	return errors.New("the manager refused: " + words)
}
