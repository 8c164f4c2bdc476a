package control

import (
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/config"
	"lintel/agent/door/ask"
)

func TestARenamedDoorKeepsItsLockdown(t *testing.T) {
	dir := config.Path(t.TempDir())
	site := func(names ...string) (s Stopped) {
		s.DataDir = dir
		for _, name := range names {
			s.Config.Doors = append(s.Config.Doors, config.Door{Name: name})
		}
		return s
	}
	lockedDown := func(s Stopped) (names []string) {
		for _, d := range s.Doors() {
			if d.State.Lockdown {
				names = append(names, d.Name)
			}
		}
		return names
	}
	require.NoError(t, site("front", "back").Lockdown(t.Context(), "front", true))
	require.Equal(t, []string{"front"}, lockedDown(site("front", "back", "shed")), "nothing has gone")
	require.Equal(t, []string{"main", "shed"}, lockedDown(site("main", "back", "shed")), "either may be the door that was front")

	require.NoError(t, site("main", "back", "shed").Lockdown(t.Context(), "shed", false))
	require.Equal(t, []string{"main"}, lockedDown(site("main", "back", "shed", "yard")), "it has been handed on")
	require.Equal(t, []string{"front"}, lockedDown(site("front", "back", "shed")), "the name has been changed back")
	require.NoError(t, site("back").Lockdown(t.Context(), "", false))
	require.Empty(t, lockedDown(site("porch", "back")), "an end at all doors ends that of a door which has gone")
}

func TestARunningDoorKeepsItsLockdownThroughARename(t *testing.T) {
	scenario(t, func(*config.Door) {}, func(t *testing.T, d *daemon, _ *told) {
		rename := func(name string) bool {
			d.Apply([]config.Door{{Name: name, Asks: ask.Any}})
			return d.Doors()[0].State.Lockdown
		}
		require.False(t, rename("old"))
		require.False(t, rename("main"))
		require.NoError(t, d.Lockdown(t.Context(), "main", true))
		require.True(t, rename("old"), "also to a name that it once had")
		require.NoError(t, d.Lockdown(t.Context(), "old", false))
		require.False(t, rename("side"))
	})
}
