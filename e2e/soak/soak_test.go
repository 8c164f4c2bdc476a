//go:build soak

// Package soak runs the built daemon under load while all around it fails, and
// checks that it neither grows nor loses an event. See docs/soak.md.
package soak

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/testkit"
)

var (
	length = flag.Duration("soak.for", 36*time.Second, "how long to run")
	seed   = flag.Uint64("soak.seed", 1, "the seed of the plan")
	bin    = flag.String("soak.bin", filepath.Join(testkit.Root(), "bin"), "the folder of the programs")
)

const (
	usualRound = 90 * time.Second
	// rest outlasts the ten seconds for which the daemon keeps the uploads' engine, or a viewer who never connects.
	rest = 11 * time.Second
)

func TestSoak(t *testing.T) {
	require.Empty(t, newSite(t).soak())
}

// soak runs rounds of a storm and a rest, prints its figures, and returns what is wrong.
func (s *site) soak() (complaints []string) {
	rounds := max(2, int(*length/usualRound))
	storm := *length/time.Duration(rounds) - rest - time.Second
	require.Positive(s, storm, "the soak is too short")
	cast, gauges, began := s.cast(), s.gauges(), time.Now()
	for round := range rounds {
		if round == (rounds+1)/2 {
			cast = slices.DeleteFunc(cast, func(a *actor) bool { return a.early })
		}
		s.storm(cast, storm)
		time.Sleep(rest)
		s.awaitCalm()
		readAll(gauges)
		fmt.Printf("round %d of %d:", round+1, rounds)
		for _, g := range gauges {
			fmt.Printf(" %s %.4g;", g.name, g.rests[round])
		}
		fmt.Println()
	}

	stat, err := s.process().Stat()
	require.NoError(s, err)
	status, err := s.process().NewStatus()
	require.NoError(s, err)
	fmt.Printf("\n%v with seed %d. The daemon took %.0f%% of a core, and its RSS peaked at %.0f MB.\n",
		time.Since(began).Round(time.Second), *seed, 100*stat.CPUTime()/time.Since(began).Seconds(), float64(status.VmHWM)/1e6)
	journalled := s.journal()
	s.countEffects(journalled, storm*time.Duration(rounds))
	return slices.Concat(judgeGrowth(gauges), judgeActivity(s.tally.counts), s.judgeDelivery(journalled))
}

func (s *site) cast() []*actor {
	const second = time.Second
	cast := []*actor{
		{acts: s.webRTCViewers(), pause: 3 * second, pace: 5 * second},
		{acts: s.streamViewers("MJPEG", "cameras/*/mjpeg"), pause: 3 * second, pace: 12 * second},
		{acts: s.streamViewers("scene", "cameras/*/scenes"), pause: second, pace: 12 * second},
		{acts: slices.Concat(s.streamViewers("event", "events/stream"), s.streamViewers("door", "doors/stream")), pause: second, pace: 12 * second},
		{acts: s.queries(), pause: second, pace: second},
		{acts: s.uploads(), pause: 3 * second, pace: 2 * second},
		{acts: []act{s.enrolment()}, pause: 4 * second, pace: 6 * second},
		{acts: s.brokerFaults(), pause: 8 * second, pace: 11 * second},
		{acts: []act{s.relayFault()}, pause: 60 * second, pace: 45 * second},
		// A reload frees the cameras and the servers, so to go on reloading would hide their leaks.
		{acts: []act{s.reload()}, pause: 40 * second, pace: 25 * second, early: true},
	}
	for _, c := range s.cameras[1:] {
		cast = append(cast, &actor{acts: s.cameraFaults(c), pause: 20 * second, pace: 16 * second})
	}
	for i, a := range cast {
		a.dice = rand.New(rand.NewPCG(*seed, uint64(i)))
	}
	return cast
}
