package api

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/store/keyring"
)

func TestSomebodyWhoseKeyIsDamagedCanBeRemovedAsTheFaultAdvises(t *testing.T) {
	c, ada, _ := backedUp(t)
	for _, name := range []string{keyring.SlotsFile, keyring.SlotsFile + ".spare"} {
		path := filepath.Join(string(c.DataDir), "keys", name)
		slots := must(os.ReadFile(path))
		slots[keyring.SlotSize] ^= 1
		require.NoError(t, os.WriteFile(path, slots, 0o600))
	}
	s, ctx := must(openService(c, unheard)), asOwnUser(t.Context())
	require.ErrorContains(t, s.Damage, ada)
	must(RemovePerson.Do(ctx, s, must(FindPerson.Do(ctx, s, ada)).ID))
	require.NoError(t, s.Close())
	s = must(openService(c, unheard))
	defer s.Close()
	require.NoError(t, s.Damage)
}
