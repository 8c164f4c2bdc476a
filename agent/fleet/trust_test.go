package fleet

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/fleet/record"
	"lintel/agent/fleet/roster"
	"lintel/agent/fleet/seal"
	"lintel/agent/mqtt"
)

// readableBy is all that the keys of a device open, of everything that was ever published.
func readableBy(d *device, r *rig) string {
	defer d.lock()()
	s := d.site
	var all []byte
	for _, m := range r.said("") {
		signed := seal.Signed(m.Payload)
		plain, _ := s.ring.Open(strings.Replace(m.Topic, "/new/", "/record/", 1), signed.Body())
		letter, _ := s.me.Open(m.Topic+" "+signed.Signer(), signed.Body())
		all = append(append(all, plain...), letter...)
	}
	return string(all)
}

// forge publishes a version under a member's own keys, whatever its role.
func forge(t require.TestingT, r *rig, d *device, id string, change func(record.Version) record.Version) {
	defer d.lock()()
	s := d.site
	held, err := s.held(id)
	require.NoError(t, err)
	c, err := s.sign(change(merged(id, held)))
	require.NoError(t, err)
	r.inject(mqtt.Message{Topic: s.topics.at(recordKind, s.slot(id)), Payload: c.signed, Retained: true}, mqtt.Message{Topic: s.topics.at(newsKind, s.slot(id)), Payload: c.signed})
}

func granting(v record.Version) record.Version {
	v, _ = v.Edit(1, Facts{"name": []byte("thief"), "card": []byte("666")})
	return v
}

func erasing(v record.Version) record.Version { return record.Version{ID: v.ID, Erased: true} }

func TestTheBrokerReadsNothing(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.founder.set("person-7", "card", "card-number")
		_, err := r.founder.Ask(t.Context(), []byte("question"))
		require.NoError(t, err)
		r.converge()
		for _, m := range r.said("") {
			for _, word := range []string{"person-7", "card-number", "name of", "founder", "manager", "note of", "question"} {
				require.NotContains(t, m.Topic+string(m.Payload), word)
			}
		}
		require.Contains(t, readableBy(r.door, r), "card-number")
		require.NotContains(t, readableBy(r.door, r), "bWFuYWdlciB0by", "the reply that begins \"manager to\"")
	})
}

func TestAStolenDoorGrantsItselfNothing(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		other := r.admit("other", r.founder)
		r.converge()
		_, inviteErr := r.door.Invite()
		_, askErr := r.door.Ask(t.Context(), nil)
		for _, err := range []error{inviteErr, askErr, r.door.Promote(r.door.id()), r.door.Expel(other.id())} {
			require.ErrorIs(t, err, ErrNotManager)
		}
		r.door.seize(func(c *session) {
			for _, m := range c.others() {
				c.sendKeys(m)
				c.post(m, letter{Quote: c.stampOf(m.ID), Request: &parcel{}})
			}
			act := c.me.Sign(c.topics.roster(), append([]byte{byte(roster.Promote)}, c.me.Public[:]...))
			c.link.Publish(c.topics.roster(), append([]byte{0, byte(len(act))}, act...), true)
		})
		forge(t, r, r.door, "thief", granting)
		forge(t, r, r.door, "ada", erasing)
		r.converge()
		for _, d := range []*device{r.founder, r.manager, other} {
			require.Equal(t, Door, d.member("door").Role)
			require.Empty(t, d.disk.get("thief").Facts)
			require.Equal(t, "1", d.fact("ada", "card"))
			d.seize(func(c *session) { require.Empty(t, c.answered) })
		}
	})
}

func TestARecordIsGoodOnlyInItsOwnSlot(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.founder.set("bob", "card", "2")
		r.founder.set("policy", "rule", "1")
		r.founder.erase("ada")
		r.converge()
		r.inject(mqtt.Message{Topic: r.door.topic(newsKind, "bob"), Payload: r.holds(r.door.topic(recordKind, "ada"))})
		forge(t, r, r.manager, "policy", erasing)
		r.converge()
		require.Equal(t, "2", r.door.fact("bob", "card"))
		require.Equal(t, "1", r.door.fact("policy", "rule"))
	})
}

func TestAnExpelledDoorReadsNothingNew(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		second, third := r.admit("second", r.founder), r.admit("third", r.founder)
		r.converge()
		// Two managers expel two doors, and each writes, before either hears of the other.
		r.setCut(true, "manager")
		require.NoError(t, r.manager.Expel(second.id()))
		r.manager.set("bob", "pin", "secret")
		require.NoError(t, r.founder.Expel(third.id()))
		time.Sleep(time.Second)
		r.setCut(false, "manager")
		converge(t, r.founder, r.manager, r.door)
		r.founder.set("ada", "pin", "secret")
		converge(t, r.founder, r.manager, r.door)

		require.Equal(t, "secret", r.door.fact("bob", "pin"))
		for _, d := range []*device{second, third} {
			require.Equal(t, Expelled, d.Role())
			require.ErrorIs(t, d.Status().Fault, errExpelled)
			require.Contains(t, readableBy(d, r), "name of ada")
			require.NotContains(t, readableBy(d, r), "secret")
		}

		require.NoError(t, second.Leave())
		second.disk.with(func() { clear(second.disk.kept); clear(second.disk.records) })
		second.join(r.manager)
		converge(t, r.founder, second, r.door)
	})
}

func TestNoManagerPassesANewKeyToADoorThatItThinksIsStillIn(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.with(func() {
			r.withhold = func(_, topic string) bool { return strings.HasSuffix(topic, "/roster") }
		})
		require.NoError(t, r.manager.Expel(r.door.id()))
		r.manager.set("ada", "pin", "secret")
		time.Sleep(time.Minute)
		r.founder.set("ada", "card", "2")
		time.Sleep(time.Minute)
		require.NotContains(t, readableBy(r.door, r), "secret")
		require.False(t, r.founder.self().Current)

		r.with(func() { r.withhold = nil })
		converge(t, r.founder, r.manager)
		require.Equal(t, "secret", r.founder.fact("ada", "pin"))
	})
}

func TestAStolenManagerCannotChokeTheRing(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		third := r.admit("third", r.founder)
		require.NoError(t, r.founder.Promote(third.id()))
		r.converge()
		r.manager.seize(func(c *session) {
			for range 5 {
				junk := &keys{Ring: make([]seal.EpochKey, maxKeys-10)}
				for i := range junk.Ring {
					junk.Ring[i] = seal.EpochKey{Epoch: c.roster.Epoch, Key: seal.NewKey()}
				}
				c.post(c.roster.Member(c.roster.Founder), letter{Keys: junk})
			}
		})
		time.Sleep(time.Millisecond)
		require.NoError(t, r.founder.Expel(r.manager.id()))
		time.Sleep(time.Second)
		third.set("ada", "card", "2")
		converge(t, r.founder, third, r.door)
		r.founder.seize(func(c *session) { require.Less(t, c.ring.Len(), 2*maxKeys+10) })
	})
}

func TestAnExpelledManagerWritesNothingNew(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.manager.set("bob", "card", "2")
		r.manager.set("cy", "card", "3")
		honest, puppet := r.admit("honest", r.manager), r.admit("puppet", r.manager)
		r.converge()
		// The thief and one door do not hear of the expulsion.
		r.with(func() {
			r.withhold = func(client, topic string) bool {
				return (client == "manager" || client == "door") && strings.HasSuffix(topic, "/roster")
			}
		})
		r.setCut(true, "manager")
		require.NoError(t, r.founder.Expel(r.manager.id(), honest.id()))
		time.Sleep(time.Second)
		r.founder.set("dee", "pin", "secret")
		forge(t, r, r.manager, "thief", granting)
		forge(t, r, r.manager, "ada", granting)
		forge(t, r, r.manager, "cy", erasing)
		r.setCut(false, "manager")
		require.NoError(t, r.manager.Expel(honest.id()))
		second := r.admit("second puppet", r.manager)
		time.Sleep(time.Second)
		require.Equal(t, "666", r.door.fact("ada", "card"))

		r.with(func() { r.withhold = nil })
		converge(t, r.founder, honest, r.door)
		want := map[string]string{"ada": "1", "bob": "2", "cy": "3", "thief": ""}
		late := r.admit("late", r.founder)
		converge(t, r.founder, late)
		for _, d := range []*device{r.door, honest, late} {
			for id, card := range want {
				require.Equal(t, card, d.fact(id, "card"), "%s at %s", id, d.options.Name)
			}
		}
		for _, d := range []*device{r.manager, puppet, second} {
			require.Equal(t, Expelled, d.Role())
			require.NotContains(t, readableBy(d, r), "secret")
		}
	})
}

func TestAManagerCannotTakeTheSite(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		third := r.admit("third", r.founder)
		require.NoError(t, r.founder.Promote(third.id()))
		r.converge()
		require.ErrorIs(t, r.manager.Promote(r.door.id()), ErrNotFounder)
		require.ErrorIs(t, r.manager.Expel(third.id()), ErrNotFounder)
		require.ErrorContains(t, r.manager.Expel(r.founder.id()), "cannot be expelled")
		founder, door, thirdID := r.founder.id(), r.door.id(), third.id()
		r.manager.seize(func(c *session) {
			require.NoError(t, c.enact(c.roster.With(c.me, roster.Expel, c.roster.Member(founder), c.roster.Member(thirdID))))
			require.NoError(t, c.enact(c.roster.With(c.me, roster.Promote, c.roster.Member(door))))
			c.announce()
		})
		r.converge()
		require.Equal(t, []Role{Founder, Manager, Door}, []Role{r.founder.Role(), third.Role(), r.door.Role()})

		r.setCut(true, "founder")
		time.Sleep(time.Second)
		require.ErrorIs(t, r.founder.Expel(third.id()), ErrOffline)
	})
}

func TestACodeWorksOnceAndExpires(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		code, err := r.manager.Invite()
		require.NoError(t, err)
		require.ErrorIs(t, r.door.joinWith(code), ErrInSite)
		require.ErrorIs(t, r.device("DOOR").joinWith(code), ErrNameTaken)
		guest := r.device("guest")
		require.ErrorIs(t, guest.joinWith(code[1:]), ErrBadCode)
		require.ErrorIs(t, guest.joinWith(strings.Repeat("A", codeLength)), ErrNoAnswer)
		require.NoError(t, guest.joinWith("\ufeff "+strings.NewReplacer("-", " – ", "O", "0", "I", "1").Replace(strings.ToLower(code))+"\r\n"))
		require.ErrorIs(t, r.device("second").joinWith(code), ErrCodeUsed)
		r.inject(r.said("/hello")...)
		converge(t, r.founder, guest)
		require.Len(t, r.founder.Status().Members, 4)
		require.Equal(t, r.manager.id(), r.founder.member("guest").InvitedBy)

		code, err = r.manager.Invite()
		require.NoError(t, err)
		time.Sleep(InviteLife + time.Second)
		require.ErrorIs(t, r.device("slow").joinWith(code), ErrNoAnswer)
	})
}

func TestARequestIsAnsweredOnce(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		answers := make(chan string, 10)
		r.door.options.Answer = func(_ context.Context, _ string, request []byte) ([]byte, error) {
			answers <- string(request)
			return nil, errors.New("no such door")
		}
		r.door.restart()
		r.converge()
		replies, err := r.founder.Ask(t.Context(), []byte("open"))
		require.NoError(t, err)
		require.ElementsMatch(t, []Reply{
			{ID: r.manager.id(), Name: "manager", Body: []byte("manager to founder: open")},
			{ID: r.door.id(), Name: "door", Err: errors.New("no such door")},
		}, replies)

		captured := r.said("/to/")
		for _, wait := range []func(){func() {}, func() { time.Sleep(2 * lately) }, r.door.restart} {
			wait()
			time.Sleep(time.Second)
			r.inject(captured...)
			time.Sleep(time.Second)
		}
		require.Len(t, answers, 1)

		r.setCut(true, "door")
		time.Sleep(lately)
		replies, err = r.founder.Ask(t.Context(), nil, r.door.id())
		require.NoError(t, err)
		require.ErrorIs(t, replies[0].Err, ErrNoAnswer)
		_, err = r.founder.Ask(t.Context(), nil, "nobody")
		require.ErrorIs(t, err, ErrNoMember)
	})
}
