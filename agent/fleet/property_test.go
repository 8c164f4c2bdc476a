package fleet

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/agent/mqtt"
)

var histories = flag.String("histories", "12", "how many histories of a site to try")

// history is what has been done to a site, and so what must hold of it in the end.
type history struct {
	*rig
	step      int
	erased    map[string]bool
	granted   map[[2]string]bool
	withdrawn map[[2]string]bool
	// thief has been expelled.
	thief *device
}

func TestAnyHistoryConverges(t *testing.T) {
	checks := flag.Lookup("rapid.checks").Value
	defer checks.Set(checks.String()) //nolint:errcheck // It was that before.
	require.NoError(t, checks.Set(*histories))
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			h := &history{rig: newRig(t), erased: map[string]bool{}, granted: map[[2]string]bool{}, withdrawn: map[[2]string]bool{}}
			h.admit("second", h.founder)
			h.thief = h.admit("thief", h.founder)
			require.NoError(t, h.founder.Promote(h.thief.id()))
			h.converge()
			h.thief.set("ada", "by thief", "before the theft")
			h.converge()
			require.NoError(t, h.founder.Expel(h.thief.id()))
			time.Sleep(time.Millisecond)
			members := slices.Clone(h.all[:4])
			for _, d := range members {
				d.disk.with(func() {
					d.disk.applied = func(c Change) {
						if c.Facts["card"] != nil && string(c.Facts["card"]) != "1" {
							t.Errorf("%s took a forgery", d.options.Name)
						}
					}
				})
			}
			for h.step = range 30 {
				h.act(t, members)
				time.Sleep(rapid.SampledFrom([]time.Duration{time.Millisecond, 300 * time.Millisecond, 3 * time.Second}).Draw(t, "pause"))
			}
			h.with(func() { h.withhold = nil; clear(h.cut) })
			converge(t, members...)
			h.check(t)
		})
	})
}

func (h *history) act(t *rapid.T, members []*device) {
	manager := members[rapid.IntRange(0, 1).Draw(t, "manager")]
	member := members[rapid.IntRange(0, len(members)-1).Draw(t, "member")]
	id := rapid.SampledFrom([]string{"ada", "bob", "cy"}).Draw(t, "person")
	switch rapid.SampledFrom(strings.Fields("grant withdraw cut mend grant withdraw restart wipe replay litter lose forge erase")).Draw(t, "act") {
	case "grant":
		key := fmt.Sprint("key", h.step)
		manager.set(id, key, "secret")
		h.granted[[2]string{id, key}] = true
	case "withdraw":
		for key := range manager.disk.get(id).Facts {
			if strings.HasPrefix(key, "key") {
				manager.unset(id, key)
				h.withdrawn[[2]string{id, key}] = true
			}
		}
	case "erase":
		manager.erase(id)
		h.erased[id] = true
	case "cut":
		h.setCut(true, member.options.Name)
	case "mend":
		h.setCut(false, member.options.Name)
	case "restart":
		member.restart()
	case "wipe":
		h.wipe()
	case "replay":
		h.inject(h.said(rapid.SampledFrom([]string{"/record/", "/new/", "/roster", "/sum/", "/keys/"}).Draw(t, "topics"))...)
		if old := h.said(member.topic(recordKind, id)); len(old) > 0 {
			h.inject(old[0])
		}
	case "litter":
		h.inject(mqtt.Message{Topic: member.topic(recordKind, id), Payload: []byte("litter"), Retained: true})
	case "lose":
		n, every := 0, rapid.IntRange(2, 5).Draw(t, "every")
		h.with(func() { h.withhold = func(string, string) bool { n++; return n%every == 0 } })
	case "forge":
		forge(t, h.rig, rapid.SampledFrom([]*device{h.thief, h.door}).Draw(t, "forger"), id, granting)
	}
}

func (h *history) check(t *rapid.T) {
	for _, id := range []string{"ada", "bob", "cy"} {
		require.Equal(t, h.erased[id], h.door.disk.get(id).Erased, id)
	}
	for grant := range h.granted {
		require.Equal(t, !h.erased[grant[0]] && !h.withdrawn[grant], h.door.fact(grant[0], grant[1]) != "", grant)
	}
	if !h.erased["ada"] {
		require.NotEmpty(t, h.door.fact("ada", "by thief"))
	}
	require.NotContains(t, readableBy(h.thief, h.rig), "secret")
}
