//go:build thorough

// Package fleet runs many daemons on one mosquitto. See make/fleet.mk.
package fleet

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/agent/api"
	"lintel/testkit"
	"lintel/testkit/netfault"
)

var (
	doorCount   = flag.Int("doors", 6, "how many daemons, from 6")
	peopleCount = flag.Int("people", 1500, "how many people")
	program     = flag.String("program", "../../bin/lintel", "the daemon")
	wrongClocks = flag.Bool("wrong-clocks", false, "the program heeds WRONG_CLOCK")
	removalTime = flag.Duration("removal", 0, "fail if a removal takes longer to reach every door")
)

const (
	// patience allows for a machine that is busy with much else.
	patience     = 10 * time.Minute
	smallGallery = 100
	trials       = 5
)

func TestFleet(t *testing.T) {
	s := newSite(t)
	s.step(fmt.Sprintf("%d doors start and join a site of %d people", *doorCount-1, smallGallery), s.found)
	small := s.timeChanges()

	behind := s.doors[len(s.doors)-1-len(s.doors)/10:]
	network(netfault.Cut, behind...)
	s.founder.kill()
	s.fill(*peopleCount)
	s.step(fmt.Sprintf("the founder restarts with %d people, who reach %d doors", *peopleCount, len(s.doors)-len(behind)-1), func() {
		s.founder.start()
		s.awaitStep(behind...)
	})
	s.step(fmt.Sprintf("%d that were cut off catch up from retained records", len(behind)), func() {
		network(netfault.Sound, behind...)
		s.awaitStep()
	})
	s.check(s.doors...)
	large := s.timeChanges()
	require.Less(t, large, small*3/2, "the traffic for a change grows with the gallery")
	s.timeRemovals()

	s.partition()
	s.wipe()
	late := s.addDoor()
	late.start()
	s.step("a new door joins", func() {
		s.join(late)
		s.awaitStep()
	})
	s.check(s.doors...)
	fmt.Printf("resident: %s at the founder, %s at the new door\n", s.founder.resident(), late.resident())
}

func (s *site) found() {
	s.founder = s.addDoor()
	s.fill(smallGallery)
	s.founder.start()
	call(s.founder, api.FoundFleet, api.None{})
	for len(s.doors) < *doorCount-1 {
		d := s.addDoor()
		d.start()
		s.join(d)
	}
	s.manager = s.doors[1]
	call(s.founder, api.PromoteDevice, s.manager.name)
	s.awaitStep()
	s.check(s.doors...)
}

// timeChanges returns the bytes through the broker for a suspension and every
// door's confirmation. It takes the median, as the doors' pulses go on meanwhile.
func (s *site) timeChanges() int64 {
	var bytes []int64
	for range trials {
		before := s.meter.in.Load() + s.meter.out.Load()
		suspend(s.founder, s.someone(), true)
		s.awaitStep()
		bytes = append(bytes, s.meter.in.Load()+s.meter.out.Load()-before)
	}
	slices.Sort(bytes)
	fmt.Printf("one change among %d people: %d bytes for each door\n", len(s.people), bytes[trials/2]/int64(len(s.doors)))
	return bytes[trials/2]
}

// timeRemovals counts from before the request until each door in turn has denied knowing the person.
func (s *site) timeRemovals() {
	var took []time.Duration
	for range trials {
		id, began := s.someone(), time.Now()
		s.remove(s.manager, id)
		for _, d := range s.doors {
			testkit.Await(s, patience, d.name+" has removed them", func() bool {
				_, err := api.GetPerson.Call(s.Context(), d.client, id)
				return err != nil
			})
		}
		took = append(took, time.Since(began).Round(time.Millisecond))
		s.awaitStep()
	}
	fmt.Printf("a removal reaches all %d doors in %v\n", len(s.doors), took)
	if *removalTime > 0 {
		require.Less(s, slices.Max(took), *removalTime)
	}
}

// partition has the manager with the slow clock take away, and the founder then give.
func (s *site) partition() {
	removed, suspended, third := s.someone(), s.someone(), len(s.doors)/3
	network(netfault.Cut, s.doors[1:third+1]...)
	network(netfault.Stalled, s.doors[third+1])
	s.remove(s.manager, removed)
	suspend(s.manager, suspended, true)
	call(s.manager, api.EditPermit, access.Edit{Person: suspended, Add: access.Lists{Cards: []string{"1:1"}}})
	call(s.founder, api.RenamePerson, api.Renaming{Person: removed, Name: "Renamed"})
	call(s.founder, api.EditPermit, access.Edit{Person: suspended, Add: access.Lists{Cards: []string{"1:2"}}})
	for _, on := range []bool{true, false} {
		suspend(s.founder, suspended, on)
		s.awaitStep(s.doors[1 : third+2]...)
	}
	s.remove(s.founder, s.someone())
	for i := 1; i < len(s.doors); i += 3 {
		s.doors[i].kill()
		s.doors[i].start()
	}
	s.step("a third come back from a partition with edits on both sides, and kills", func() {
		network(netfault.Sound, s.doors...)
		s.awaitStep()
	})
	s.check(s.doors...)
	for _, d := range s.doors {
		permit := call(d, api.GetPermit, suspended)
		require.True(s, permit.Suspended, d.name)
		require.ElementsMatch(s, []string{"1:1", "1:2"}, permit.Cards, d.name)
	}
}

// wipe leaves plain doors to refill the broker, and to tell one of them what it missed.
func (s *site) wipe() {
	behind := s.doors[len(s.doors)-1]
	network(netfault.Cut, behind)
	for range trials {
		s.remove(s.founder, s.someone())
	}
	s.awaitStep(behind)
	s.founder.kill()
	s.manager.kill()
	s.broker.Kill()
	refill := s.step("the broker is wiped; with no manager, a door learns of missed removals", func() {
		s.broker.Start()
		network(netfault.Sound, behind)
		testkit.Await(s, patience, "it has them", func() bool { return call(behind, api.GetFleet, api.None{}).People == len(s.people) })
	})
	s.check(behind)
	require.Less(s, refill.in, int64(len(s.people))*5000, "too many doors refill the broker")
	s.step("the managers return", func() {
		s.founder.start()
		s.manager.start()
		s.awaitStep()
	})
}
