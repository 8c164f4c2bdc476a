package access

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARenamedDoorIsAFaultUntilItsPeopleFollow(t *testing.T) {
	s := newSite(t)
	s.SetDoors(Doors{"front", "back", "shed"})
	ada := s.add("Ada", Edit{Lists: Lists{Doors: []string{"front", "back"}}})
	require.NoError(t, s.renamedDoor(), "a door may be nobody's")
	s.SetDoors(Doors{"back"})
	require.NoError(t, s.renamedDoor(), "a door may be taken away")
	s.SetDoors(Doors{"main", "back"})
	require.ErrorContains(t, s.renamedDoor(), "lintel door renamed front main")

	require.ErrorContains(t, s.FollowRename(Renaming{"back", "main"}), "still a door back")
	require.ErrorContains(t, s.FollowRename(Renaming{"front", "mian"}), "no door")
	require.ErrorContains(t, s.FollowRename(Renaming{"frnot", "main"}), "no rule or person")
	require.NoError(t, s.FollowRename(Renaming{"front", "main"}))
	require.NoError(t, s.renamedDoor())
	require.Equal(t, []string{"main", "back"}, s.permits.of(ada).Doors)
}
