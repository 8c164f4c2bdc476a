package control

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/config"
	"lintel/agent/door/wiring"
	"lintel/agent/event"
	"lintel/agent/health"
)

func TestTheSitesLockdownAndADoorsOwnLeaveEachOtherAlone(t *testing.T) {
	rules, dir, errHeld := newStaff(t), t.TempDir(), errors.New("the site is in lockdown")
	var held atomic.Bool
	restart := func() *Controller {
		c := New(Options{
			DataDir: dir, Rules: rules, Publish: func(event.Event) {}, Log: quiet, Wire: func(wiring.Door) Harness { return &wires{} },
			Reporter: func(health.Part) func(error) { return func(error) {} },
			Held: func() error {
				if held.Load() {
					return errHeld
				}
				return nil
			},
		})
		c.Apply([]config.Door{front})
		t.Cleanup(c.Stop)
		return c
	}
	c := restart()
	downOnce := func(site bool) bool {
		held.Store(site)
		c.Recheck()
		return c.Doors()[0].State.Lockdown
	}

	require.True(t, downOnce(true))
	require.ErrorIs(t, c.Lockdown(t.Context(), "front", false), errHeld)
	c = restart()
	require.True(t, c.Doors()[0].State.Lockdown)
	require.False(t, downOnce(false), "the site's was not saved as the door's own")

	require.True(t, downOnce(true))
	require.NoError(t, c.Lockdown(t.Context(), "front", true))
	require.True(t, downOnce(false))
}

func TestStoppedDoorsShowTheSitesLockdown(t *testing.T) {
	settings := config.Config{DataDir: config.Path(t.TempDir()), Doors: []config.Door{front}}
	for _, held := range []bool{false, true} {
		require.Equal(t, held, Stopped{settings, held}.Doors()[0].State.Lockdown)
	}
}
