//go:build soak

package soak

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/agent/event"
	"lintel/agent/journal"
	"lintel/agent/mqtt"
	"lintel/testkit/mqtttest"
)

// warmAfter is how many rounds a run needs for its first quarter to be a warm-up.
const warmAfter = 8

// levels are the medians of the second quarter of the rests and of the last, or
// in a short run the first rest and the last. A reborn process dates from the third quarter.
func (g *gauge) levels() (early, late, allowed float64) {
	n := len(g.rests)
	if n < warmAfter {
		return g.rests[0], g.rests[n-1], g.cold
	}
	begin := n / 4
	if g.reborn {
		begin = (n + 1) / 2
	}
	return median(g.rests[begin : begin+n/4]), median(g.rests[n-n/4:]), g.allowed
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func judgeGrowth(gauges []*gauge) (complaints []string) {
	fmt.Println("\n| At rest | Early | Late | Growth | Allowed |\n|---|---|---|---|---|")
	for _, g := range gauges {
		early, late, allowed := g.levels()
		fmt.Printf("| %s | %.4g | %.4g | %+.1f | %g |\n", g.name, early, late, late-early, allowed)
		if late-early > allowed {
			complaints = append(complaints, "growth of "+g.name)
		}
	}
	return complaints
}

// judgeActivity wants a third of what the plan should give.
func judgeActivity(counts []*count) (complaints []string) {
	fmt.Println("\n| What happened | Times | Needed | Failed | Last failure |\n|---|---|---|---|---|")
	for _, c := range counts {
		needed := int(c.expected / 3)
		fmt.Printf("| %s | %d | %d | %d | %.120s |\n", c.name, c.done, needed, c.failed, c.lastFailure)
		if c.done < needed {
			complaints = append(complaints, "too few of "+c.name)
		}
	}
	return complaints
}

// judgeDelivery holds the journal against what the subscriber has got.
func (s *site) judgeDelivery(journalled []event.Event) (complaints []string) {
	missing := slices.Clone(journalled)
	for deadline := time.Now().Add(10 * time.Second); len(missing) > 0 && time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		got := map[string]bool{}
		for _, e := range s.subscriber.Events() {
			got[e.ID] = true
		}
		missing = slices.DeleteFunc(missing, func(e event.Event) bool { return got[e.ID] })
	}
	gaps := 0
	for i, e := range journalled {
		if e.Seq != uint64(i+1) && (i == 0 || e.Seq != journalled[i-1].Seq+1) || kindOf(e) == "fault of the "+journal.FaultGap {
			gaps++
		}
	}
	fmt.Printf("\n%d events journalled, %d gaps, %d lost on the way to the subscriber\n", len(journalled), gaps, len(missing))
	if gaps > 0 {
		complaints = append(complaints, "gaps in the journal")
	}
	if len(missing) > 0 {
		fmt.Printf("the first lost: %s, number %d, at %v\n", kindOf(missing[0]), missing[0].Seq, missing[0].Time)
		complaints = append(complaints, "lost events")
	}
	return complaints
}

func (s *site) journal() (all []event.Event) {
	daemon, err := api.Dial(s.Context(), s.path("data"))
	require.NoError(s, err)
	defer daemon.Close()
	require.NoError(s, daemon.EachEvent(s.Context(), journal.Selection{Last: 1 << 30}, func(e event.Event) error {
		all = append(all, e)
		return nil
	}))
	return all
}

// countEffects shows that the daemon did its work, and felt the faults.
func (s *site) countEffects(journalled []event.Event, storms time.Duration) {
	effect := func(name string, pace time.Duration, times int) {
		s.tally.update(name, func(c *count) { c.expected, c.done = storms.Seconds()/pace.Seconds(), times })
	}
	kinds := map[string]int{}
	for _, e := range journalled {
		kinds[kindOf(e)]++
	}
	effect("event: match", 4*time.Second, kinds["match"])
	effect("event: unknown", 10*time.Second, kinds["unknown"])
	effect("event: granted", 4*time.Second, kinds["granted"])
	effect("event: camera fault", 10*time.Second, kinds["fault of the camera"])
	effect("event: broker fault", 30*time.Second, kinds["fault of the broker"])
	effect("event by way of the backlog", 10*time.Second, len(slices.DeleteFunc(s.subscriber.Messages(), func(m mqtttest.Message) bool { return m.Topic != mqtt.BacklogTopic("soak") })))
	effect("relay switched on", 10*time.Second, strings.Count(s.relay.Trace(), "1"))
}

func kindOf(e event.Event) string {
	if e.Fault != nil && e.Active {
		return "fault of the " + e.Fault.Fault
	}
	return string(e.Type)
}

func TestTheRuleTellsALeakFromWarmingUpAndNoise(t *testing.T) {
	for _, c := range []struct {
		rests []float64
		flat  bool
	}{
		{[]float64{10, 40, 70, 80, 80, 80, 80, 80, 80, 80, 80, 80}, true},
		{[]float64{80, 80, 80, 60, 80, 80, 80, 80, 80, 80, 80, 99}, true},
		{[]float64{80, 81, 82, 83, 84, 85, 86, 87, 88, 89, 90, 91}, false},
		{[]float64{80, 80, 80, 80, 80, 80, 80, 90, 90, 90, 90, 90}, false},
		{[]float64{80, 90}, true},
		{[]float64{80, 91}, false},
	} {
		early, late, allowed := (&gauge{rests: c.rests, allowed: 2, cold: 10}).levels()
		require.Equal(t, c.flat, late-early <= allowed, "%v", c.rests)
	}
}
