package keyring

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFoldersOwnKeyComesBeforeTheCredential(t *testing.T) {
	dir, credentials := t.TempDir(), t.TempDir()
	own, given := filepath.Join(dir, "master.key"), filepath.Join(credentials, "master.key")
	t.Setenv("CREDENTIALS_DIRECTORY", credentials)
	require.Equal(t, own, masterKeyPath(dir))

	require.NoError(t, os.WriteFile(given, newSecret(), 0o400))
	require.Equal(t, given, masterKeyPath(dir))

	require.NoError(t, os.WriteFile(own, newSecret(), 0o600))
	require.Equal(t, own, masterKeyPath(dir))
}
