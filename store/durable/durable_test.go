package durable_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/store/durable"
)

func TestTheFirstToFinishWins(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "file")
	require.NoError(t, durable.CreateOnce(path, func(temp string) error {
		require.NoFileExists(t, path)
		require.NoError(t, durable.WriteOnce(path, []byte("first")))
		return os.WriteFile(temp, []byte("second"), 0o600)
	}))
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "first", string(content))
	files, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, files, 1)
}

func TestAFailureLeavesNothing(t *testing.T) {
	dir, failure := t.TempDir(), errors.New("disk full")
	require.ErrorIs(t, durable.CreateOnce(filepath.Join(dir, "file"), func(string) error { return failure }), failure)
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, files)
}
