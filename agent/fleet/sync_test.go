package fleet

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/mqtt"
)

func TestAnEditReachesEveryDoorAtOnce(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		require.Equal(t, "1", r.door.fact("ada", "card"))
		r.manager.set("bob", "card", "2")
		r.founder.erase("ada")
		time.Sleep(time.Millisecond)
		require.Equal(t, "2", r.door.fact("bob", "card"))
		require.True(t, r.door.disk.get("ada").Erased)
		require.Equal(t, "note of door", string(r.founder.member("door").Note))
	})
}

func TestARemovalOvertakesAnImport(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		unlock := r.founder.lock()
		for i := range 1500 {
			r.founder.set(fmt.Sprint("p", i), "card", "1")
		}
		unlock()
		time.Sleep(2 * tick)
		r.founder.erase("ada")
		time.Sleep(2 * tick)
		require.True(t, r.door.disk.get("ada").Erased)
		require.Less(t, r.door.Status().Records, 1000)
		r.converge()
		require.Less(t, len(r.said("/new/")), 10, "an import is not pushed at the doors")
	})
}

func TestWhatTakesAwayWinsOverConcurrentEdits(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.founder.set("bob", "active", "yes")
		r.converge()
		r.setCut(true, "manager")
		r.manager.erase("ada")
		r.manager.unset("bob", "active")
		r.manager.set("bob", "face/1", "a")
		r.manager.set("bob", "until", "2027")
		for _, value := range []string{"", "again", "", "and again"} {
			time.Sleep(time.Second)
			if r.founder.set("bob", "active", value); value == "" {
				r.founder.unset("bob", "active")
			}
		}
		r.founder.set("ada", "card", "9")
		r.founder.set("bob", "face/2", "b")
		r.founder.set("bob", "until", "2030")
		time.Sleep(time.Second)
		r.setCut(false, "manager")
		r.converge()
		require.True(t, r.door.disk.get("ada").Erased)
		require.Equal(t, Facts{"name": []byte("name of bob"), "face/1": []byte("a"), "face/2": []byte("b"), "until": []byte("2027")}, r.door.disk.get("bob").Facts)

		r.founder.set("bob", "active", "yes")
		r.converge()
		require.Equal(t, "yes", r.door.fact("bob", "active"), "a later edit is not concurrent")
	})
}

func TestADoorCarriesAWithdrawalBetweenManagersThatNeverMeet(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.setCut(true, "manager")
		r.founder.unset("ada", "card")
		r.manager.set("ada", "pin", "7")
		time.Sleep(time.Second)
		r.setCut(true, "founder")
		r.wipe()
		r.setCut(false, "manager")
		converge(t, r.manager, r.door)
		require.Equal(t, Facts{"name": []byte("name of ada"), "pin": []byte("7")}, r.manager.disk.get("ada").Facts)
	})
}

func TestDoorsAloneRefillAWipedBroker(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const people = 200
		for i := range 5 {
			r.admit(fmt.Sprint("door", i), r.founder)
		}
		r.converge()
		r.setCut(true, "door")
		for i := range people {
			r.founder.set(fmt.Sprint("p", i), "card", "1")
		}
		r.founder.erase("ada")
		time.Sleep(10 * time.Second)
		r.setCut(true, "founder", "manager")
		r.wipe()
		before := len(r.said("/record/"))
		time.Sleep(time.Minute)
		require.InDelta(t, people, len(r.said("/record/"))-before, people/2, "each record is sent about once")

		r.setCut(false, "door")
		time.Sleep(time.Minute)
		require.Equal(t, people, r.door.Status().Records)
		require.True(t, r.door.disk.get("ada").Erased)
		require.False(t, r.door.self().Current, "no manager has said so")
	})
}

func TestAnOldRecordIsRefusedAndOverwritten(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		topic := r.door.topic(recordKind, "ada")
		old := r.holds(topic)
		r.founder.erase("ada")
		r.converge()
		tombstone := r.holds(topic)
		for _, payload := range [][]byte{old, nil, []byte("litter"), make([]byte, 2*MaxRecord)} {
			r.inject(mqtt.Message{Topic: topic, Payload: payload, Retained: true}, mqtt.Message{Topic: r.door.topic(newsKind, "ada"), Payload: payload})
			time.Sleep(time.Second)
			require.Equal(t, tombstone, r.holds(topic))
			require.True(t, r.door.disk.get("ada").Erased)
		}
	})
}

func TestLitterPastTheBrokersQueueIsCleared(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		topic := r.door.topic(recordKind, "ada")
		r.setCut(true, "founder", "manager")
		for i := range 3 * brokerQueue {
			r.inject(mqtt.Message{Topic: fmt.Sprint(topic, i), Payload: []byte("litter"), Retained: true})
		}
		r.setCut(false, "founder", "manager")
		late := r.admit("late", r.founder)
		r.converge()
		require.Equal(t, "1", late.fact("ada", "card"))
	})
}

func TestAJoiningDoorTakesNoOldRecord(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		topic := r.door.topic(recordKind, "ada")
		old := r.holds(topic)
		r.founder.erase("ada")
		r.converge()
		// The broker keeps the old record, whatever it is sent.
		r.with(func() {
			r.withhold = func(string, string) bool {
				r.retained[topic] = old
				return false
			}
		})
		late := r.admit("late", r.founder)
		for range 60 {
			r.inject(mqtt.Message{Topic: r.door.topic(newsKind, "ada"), Payload: old})
			time.Sleep(time.Second)
		}
		require.Empty(t, late.disk.get("ada").Facts)
		require.True(t, late.Status().Joining)
		require.Equal(t, []string{"ada"}, r.founder.member("late").Unconfirmed)

		r.with(func() { r.withhold = nil })
		r.converge()
	})
}

func TestADoorKnowsThatARecordIsWithheld(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.with(func() {
			r.withhold = func(client, topic string) bool {
				return client == "door" && !strings.Contains(topic, "/to/") && !strings.Contains(topic, "/echo/")
			}
		})
		r.founder.erase("ada")
		time.Sleep(2 * time.Minute)
		for _, m := range []Member{r.door.self(), r.founder.member("door")} {
			require.False(t, m.Current)
			require.GreaterOrEqual(t, m.Stale, 2*time.Minute)
			require.Less(t, m.Heard, lately)
		}
		require.Equal(t, []string{"ada"}, r.manager.member("door").Unconfirmed)
		require.Empty(t, r.founder.member("manager").Unconfirmed)

		r.founder.restart()
		time.Sleep(time.Second)
		require.Equal(t, []string{"ada"}, r.founder.member("door").Unconfirmed)
		r.with(func() { r.withhold = nil })
		r.converge()
		require.Empty(t, r.founder.member("door").Unconfirmed)
	})
}

func TestOldPulsesMakeNoDoorCurrent(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		old := r.said("/to/")
		r.setCut(true, "founder", "manager")
		time.Sleep(time.Minute)
		for range 2 {
			r.inject(old...)
			time.Sleep(5 * time.Second)
			require.False(t, r.door.self().Current)
			r.door.restart()
			time.Sleep(time.Second)
		}
	})
}

func TestARestoredManagerUndoesNothing(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.founder.set("bob", "card", "2")
		lost := r.admit("lost", r.founder)
		r.converge()
		backup := r.founder.disk.snapshot()
		require.NoError(t, r.founder.Expel(lost.id()))
		r.founder.erase("bob")
		r.founder.unset("ada", "card")
		r.founder.set("cy", "card", "3")
		time.Sleep(time.Second)
		require.NoError(t, r.founder.Expel(r.manager.id()))
		converge(t, r.founder, r.door)

		r.setCut(true, "founder")
		r.founder.restore(backup)
		r.founder.set("ada", "pin", "secret")
		time.Sleep(time.Second)
		r.setCut(false, "founder")
		converge(t, r.founder, r.door)
		require.Equal(t, Facts{"name": []byte("name of ada"), "pin": []byte("secret")}, r.door.disk.get("ada").Facts)
		require.True(t, r.founder.disk.get("bob").Erased)
		require.Equal(t, "3", r.founder.fact("cy", "card"))
		require.NotContains(t, readableBy(lost, r), "secret")
	})
}

func TestEditsWhileStoppedAreFound(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.founder.stop()
		r.founder.erase("ada")
		r.founder.set("bob", "card", "2")
		r.founder.start()
		r.converge()
		require.True(t, r.door.disk.get("ada").Erased)
		require.Equal(t, "2", r.door.fact("bob", "card"))
	})
}

func TestAFullDiskIsAFaultAndPasses(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		for _, d := range []*device{r.door, r.founder} {
			d.disk.with(func() { d.disk.full = true })
			r.founder.set("ada", "card", d.options.Name)
			time.Sleep(2 * time.Minute)
			require.ErrorContains(t, d.Status().Fault, "the disk is full")
			require.False(t, r.founder.member("door").Current)
			d.disk.with(func() { d.disk.full = false })
			r.converge()
			require.Equal(t, d.options.Name, r.door.fact("ada", "card"))
			time.Sleep(2 * time.Minute)
			require.NoError(t, d.Status().Fault)
		}
	})
}

func TestAManagerWithAFullDiskStillTakesAwayAndLocksDown(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.founder.set("bob", "card", "2")
		r.converge()
		r.founder.disk.with(func() { r.founder.disk.full = true })
		r.founder.erase("ada")
		r.founder.unset("bob", "card")
		r.founder.set("lockdown", "state", "down")
		r.founder.set("eve", "card", "3")
		time.Sleep(time.Second)
		require.True(t, r.door.disk.get("ada").Erased)
		require.Equal(t, []string{"", "down", ""}, []string{r.door.fact("bob", "card"), r.door.fact("lockdown", "state"), r.door.fact("eve", "card")})

		time.Sleep(time.Minute)
		said := len(r.said("/new/"))
		time.Sleep(2 * time.Minute)
		require.Len(t, r.said("/new/"), said)
		r.founder.disk.with(func() { r.founder.disk.full = false })
		r.converge()
		require.Equal(t, []string{"", "down", "3"}, []string{r.door.fact("bob", "card"), r.door.fact("lockdown", "state"), r.door.fact("eve", "card")})
	})
}

func TestABrokerThatForbidsTheTopicsIsAFault(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.with(func() { r.withhold = func(string, string) bool { return true } })
		r.door.restart()
		time.Sleep(2 * beat)
		require.ErrorIs(t, r.door.Status().Fault, errMute)
	})
}

func TestAnIdleSiteWritesNothingAndFetchesNothing(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		activity := func() (n int) {
			for _, d := range r.all {
				d.disk.with(func() { n += d.disk.writes })
			}
			return n + len(r.said("/record/")) + len(r.said("/keys/")) + len(r.said("/roster")) + len(r.said("/sum/"))
		}
		r.founder.erase("ada")
		time.Sleep(time.Minute)
		before, echoes := activity(), len(r.said("/echo/"))
		time.Sleep(5 * time.Minute)
		require.Len(t, r.said("/echo/"), echoes)
		r.door.restart()
		time.Sleep(time.Minute)
		require.Equal(t, before, activity())
		require.Len(t, r.said("/echo/"), echoes+1, "a door that has missed nothing audits nothing")
	})
}

func TestAttachmentsGoOnDemandAndWithTheirPerson(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		crop, topic := bytes.Repeat([]byte("crop"), 10_000), r.door.topic(attachmentKind, "ada")
		fetch := func() error {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			return r.door.Fetch(ctx, "ada", func(got []byte) bool { return bytes.Equal(got, crop) })
		}
		r.manager.disk.with(func() { r.manager.disk.attachments["ada"] = crop })
		require.Empty(t, r.holds(topic))
		require.NoError(t, fetch())

		r.wipe()
		r.converge()
		r.manager.Share("ada")
		time.Sleep(time.Second)
		r.setCut(true, "founder", "manager")
		require.NoError(t, fetch(), "the broker has it")

		r.founder.erase("ada")
		r.founder.restart()
		r.setCut(false, "founder")
		time.Sleep(time.Minute)
		require.Empty(t, r.holds(topic))
		require.ErrorIs(t, fetch(), ErrNoAnswer)
	})
}
