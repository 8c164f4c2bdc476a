//go:build thorough

package fleet

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/agent/api"
	fleetsite "lintel/agent/site"
	"lintel/face"
	"lintel/inference/models"
	"lintel/store"
	"lintel/testkit"
	"lintel/testkit/mqtttest"
	"lintel/testkit/netfault"
)

// embeddingSize is that of the default embedder.
const embeddingSize = 512

// site is some doors on one mosquitto, and what they should hold.
type site struct {
	*testing.T
	broker           *mqtttest.Mosquitto
	meter            *meter
	doors            []*door
	founder, manager *door
	// people are names by id, and spare the ids that no step has used yet.
	people map[string]string
	spare  []string
}

// cost is what some step took.
type cost struct {
	time    time.Duration
	in, out int64
}

func newSite(t *testing.T) *site {
	// It has mosquitto's default limits, and keeps nothing through a restart.
	s := &site{T: t, broker: mqtttest.StartMosquitto(t, mqtttest.Config{}), people: map[string]string{}}
	s.meter = newMeter(t, s.broker.Addr)
	return s
}

// addDoor gives two doors in three a wrong clock, and the second manager the slowest.
func (s *site) addDoor() *door {
	const year = 365 * 24 * time.Hour
	d := newDoor(s.T, fmt.Sprintf("door%02d", len(s.doors)), s.meter.Addr().String())
	if *wrongClocks {
		d.wrongBy = []time.Duration{0, -50 * year, 20 * year, 0, -time.Hour, 36 * time.Hour}[len(s.doors)%6]
	}
	s.doors = append(s.doors, d)
	return d
}

func (s *site) join(d *door) {
	call(d, api.JoinFleet, api.Joining{Code: call(s.founder, api.InviteDevice, api.None{}).Code})
}

// fill enrols people, each with a made-up template, in the folder of the founder, which is stopped.
func (s *site) fill(upTo int) {
	people, err := store.OpenPeople(s.founder.path("data"))
	require.NoError(s, err)
	defer people.Close()
	var batch store.Batch
	for len(s.people) < upTo {
		embedding := make([]float32, embeddingSize)
		for i := range embedding {
			embedding[i] = float32(rand.NormFloat64())
		}
		p := store.NewPerson(fmt.Sprintf("Person %06d", len(s.people)))
		p.Templates = []store.Template{{ID: store.NewID("t"), Model: models.Weights(models.MBF), Embedding: face.Unit(embedding).Pack(), Added: time.Now(), Source: store.NewID("s")}}
		batch.Create, s.people[p.ID], s.spare = append(batch.Create, p), p.Name, append(s.spare, p.ID)
	}
	require.NoError(s, people.Commit(batch))
}

func (s *site) someone() (id string) {
	id, s.spare = s.spare[0], s.spare[1:]
	return id
}

func (s *site) remove(at *door, id string) {
	call(at, api.RemovePerson, id)
	delete(s.people, id)
}

func suspend(at *door, id string, on bool) {
	call(at, api.EditPermit, access.Edit{Person: id, Suspended: &on})
}

func network(state netfault.State, doors ...*door) {
	for _, d := range doors {
		d.uplink.Set(state)
	}
}

// awaitStep waits until the founder has heard from all, but for some, that they hold what it does.
func (s *site) awaitStep(but ...*door) {
	s.Helper()
	testkit.Await(s, patience, "the doors are in step", func() bool {
		status := call(s.founder, api.GetFleet, api.None{})
		return status.Connected && !slices.ContainsFunc(status.Devices, func(d fleetsite.Device) bool {
			return !d.This && (!d.InStep || len(d.Unconfirmed) > 0) && !slices.ContainsFunc(but, func(b *door) bool { return b.name == d.Name })
		})
	})
}

// check takes no door's word: each must list just the people that the test has left.
func (s *site) check(doors ...*door) {
	for _, d := range doors {
		require.True(s, s.holdsAll(d), "%s holds other people", d.name)
	}
}

func (s *site) holdsAll(d *door) bool {
	listed := map[string]string{}
	for _, p := range call(d, api.ListPeople, api.None{}) {
		if p.Templates == 1 {
			listed[p.ID] = p.Name
		} else {
			listed[p.ID] = ""
		}
	}
	return maps.Equal(listed, s.people)
}

// step prints what something costs.
func (s *site) step(what string, do func()) cost {
	began, in, out := time.Now(), s.meter.in.Load(), s.meter.out.Load()
	do()
	c := cost{time.Since(began), s.meter.in.Load() - in, s.meter.out.Load() - out}
	fmt.Printf("%-72s %6.1f s %8.2f MB in %8.2f MB out\n", what, c.time.Seconds(), float64(c.in)/1e6, float64(c.out)/1e6)
	return c
}
