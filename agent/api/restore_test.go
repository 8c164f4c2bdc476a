package api

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/agent/auth"
	"lintel/agent/backup"
	"lintel/agent/config"
	"lintel/store"
)

var unheard = slog.New(slog.DiscardHandler)

// backedUp is a folder in which Ada has a card, and a backup that was made while it was running.
func backedUp(t *testing.T) (c config.Config, ada string, archive *bytes.Buffer) {
	c, archive = fixtureConfig(t), new(bytes.Buffer)
	s := must(openService(c, unheard))
	s.Journal.Begin()
	ada = must(s.Access.Add("Ada", access.Edit{Lists: access.Lists{Cards: []string{"212:7041"}}})).Person.ID
	must(s.backUp(asOwnUser(t.Context()), backup.Manifest{}, archive))
	require.NoError(t, s.Close())
	return c, ada, archive
}

func TestARestoreOnANewBoardIsOneGapAndNoCrash(t *testing.T) {
	_, _, archive := backedUp(t)
	c, said := fixtureConfig(t), new(bytes.Buffer)
	log := slog.New(slog.NewTextHandler(said, nil))
	must(Restore(t.Context(), c, archive, false, log))
	s := must(openService(c, log))
	defer s.Close()
	s.Journal.Begin()
	require.Equal(t, 1, bytes.Count(said.Bytes(), []byte("fault=gap")), said.String())
}

func TestARestoreBringsBackALostPermitButLeavesItSuspended(t *testing.T) {
	c, ada, archive := backedUp(t)
	s := must(openService(c, unheard))
	require.NoError(t, s.people.Commit(store.Batch{Permits: map[string][]byte{ada: []byte(store.LostPermit)}}))
	require.NoError(t, s.Close())
	require.Equal(t, 1, must(Restore(t.Context(), c, archive, true, unheard)).Narrowed)
	s = must(openService(c, unheard))
	defer s.Close()
	standing := must(s.Access.Standing(ada))
	require.True(t, standing.Suspended)
	require.Len(t, standing.Cards, 1)
}

func TestARestoreWarnsOfThoseWhomTheFolderHasLost(t *testing.T) {
	c, _, archive := backedUp(t)
	for _, name := range []string{"people.db", "people.log"} {
		require.NoError(t, os.Remove(filepath.Join(string(c.DataDir), name)))
	}
	restored := must(Restore(t.Context(), c, archive, true, unheard))
	require.Equal(t, 1, restored.People)
	require.Equal(t, "it lacked 1 of the backup's people", restored.Unread)
}

func TestARestoreRevivesNoToken(t *testing.T) {
	c, archive := fixtureConfig(t), new(bytes.Buffer)
	s := must(openService(c, unheard))
	for _, name := range []string{"kept", "leaked"} {
		must(s.Auth.AddToken(auth.Grant{Name: name, Role: auth.Admin}))
	}
	must(s.backUp(asOwnUser(t.Context()), backup.Manifest{}, archive))
	must(RevokeToken.Do(asOwnUser(t.Context()), s, "leaked"))
	want := s.Auth.List(auth.Token)
	require.NoError(t, s.Close())
	must(Restore(t.Context(), c, archive, true, unheard))
	s = must(openService(c, unheard))
	defer s.Close()
	require.Len(t, want, 1)
	require.Equal(t, want, s.Auth.List(auth.Token))
}
