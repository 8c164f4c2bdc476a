package fleet

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/fleet/roster"
	"lintel/agent/fleet/seal"
	"lintel/agent/mqtt"
)

// lone is a founder's session that no goroutine serves, and the site as another manager has it.
func lone(t *testing.T) (c *session, other *site, d *device) {
	d = newDevice(t, "founder", nil)
	d.stop()
	d.set("ada", "card", "1")
	manager := seal.NewIdentity(seal.Key{2})
	s := newSite(&d.Node.options, state{Seed: seal.Key{1}, charter: charter{Founder: seal.NewIdentity(seal.Key{1}).Public}})
	require.NoError(t, s.enact(s.roster.With(s.me, roster.Promote, s.named(manager.Public, "manager"))))
	require.True(t, s.load())
	s.readEdits()
	other = newSite(&d.Node.options, state{Seed: seal.Key{2}, charter: s.charterOf(s.roster)})
	s.ring.Add(other.ring.Keys()...)
	link, err := newMemoryBroker().dial("founder")
	require.NoError(t, err)
	c = newSession(s, link)
	c.ready, c.spawn = true, func(work func(context.Context) func()) { work(t.Context())() }
	for i := range c.shards {
		c.shards[i].watched = true
	}
	return c, other, d
}

// FuzzMessage is any client of the broker.
func FuzzMessage(f *testing.F) {
	for _, topic := range []string{"roster", "record/", "new/", "attachment/", "sum/ff", "to/x", "keys/x/y", "echo/x", "record/0/"} {
		f.Add(topic, true, make([]byte, 200))
		f.Add(topic, false, []byte{})
	}
	f.Fuzz(func(t *testing.T, topic string, ada bool, payload []byte) {
		c, _, d := lone(t)
		if topic = string(c.topics) + topic; ada {
			topic += c.topics.at("", c.slot("ada"))[len(c.topics)+1:]
		}
		before := d.disk.snapshot()
		c.receiveFrom(mqtt.Message{Topic: topic, Payload: payload})
		c.step()
		require.Equal(t, before, d.disk.snapshot())
	})
}

// FuzzSealed is a stolen manager, or whoever holds a code.
func FuzzSealed(f *testing.F) {
	for _, plain := range []string{
		`{"pulse":{"replies":2,"sums":"AAAA"}}`, `{"keys":{"ring":[{}],"expelled":["x"]}}`, `{"request":{"body":"AA=="}}`,
		`{"reply":{"error":"no"}}`, `{"want":"ada"}`, `{"public":[1],"name":"door"}`, "\x03ada",
	} {
		f.Add([]byte(plain))
	}
	f.Fuzz(func(t *testing.T, plain []byte) {
		c, other, _ := lone(t)
		to, at := c.topics.of(letterKind, c.me.ID), meetingOf("code")
		c.invitations[at.hello] = &invitation{meeting: at, made: c.began}
		quoting := plain
		if len(plain) > 0 {
			c.run, quoting = 0, append([]byte(`{"stamp":{"at":1},`), plain[1:]...)
		}
		sealed, err := c.me.Public.Seal(to+" "+other.me.ID, quoting)
		require.NoError(t, err)
		retained := c.topics.at(recordKind, c.slot("ada"))
		c.receiveFrom(mqtt.Message{Topic: to, Payload: other.me.Sign(to, sealed)})
		c.receiveFrom(mqtt.Message{Topic: retained, Payload: other.seal(retained, plain)})
		c.receiveFrom(mqtt.Message{Topic: at.hello, Payload: at.key.Seal(at.hello, plain)})
		c.step()
		require.Equal(t, Founder, c.role())
		require.NoError(t, c.fault)
	})
}

func FuzzKept(f *testing.F) {
	f.Add(encodeKept(3, []signedCopy{{signed: []byte("one")}, {signed: []byte("two")}}))
	f.Fuzz(func(t *testing.T, kept []byte) {
		again := encodeKept(decodeKept(kept))
		require.Equal(t, string(kept[:len(again)]), string(again))
	})
}

func FuzzCode(f *testing.F) {
	f.Add("abcd-efgh-ijkl-mn0p-qrst-uvwx\n")
	f.Fuzz(func(t *testing.T, typed string) {
		if code, ok := cleanCode(typed); ok {
			require.Regexp(t, "^[A-Z2-7]{24}$", code)
		}
	})
}
