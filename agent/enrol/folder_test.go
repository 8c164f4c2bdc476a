package enrol

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func listed(t *testing.T, files ...string) map[string]string {
	dir := t.TempDir()
	for _, file := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, file), nil, 0o600))
	}
	items, err := Folder(dir)
	require.NoError(t, err)
	names := map[string]string{}
	for _, item := range items {
		file, err := filepath.Rel(dir, item.Path)
		require.NoError(t, err)
		names[file] = item.Name
	}
	return names
}

func TestFolderNamesPeopleAndSkipsClutter(t *testing.T) {
	require.Equal(t,
		map[string]string{"A. B/1.jpg": "A. B", "A. B/2026/2.jpg": "A. B", "C.jpeg": "C"},
		listed(t, "A. B/1.jpg", "A. B/2026/2.jpg", "C.jpeg", ".DS_Store", "A. B/._1.jpg", "A. B/Thumbs.db", "A. B/@eaDir/1.jpg", "__MACOSX/x"))
}

func TestAnEmptyFolderIsAnError(t *testing.T) {
	_, err := Folder(t.TempDir())
	require.ErrorContains(t, err, "holds no files")
}

func TestOtherProgramsFoldersGiveTheirPeopleAndNoStrangers(t *testing.T) {
	for person, others := range map[string][]string{
		"a/1.webp":      {"train/1700-unknown-0.5.webp"},                  // Frigate
		"train/a/1.jpg": {"matches/2.jpg", "latest/a.jpg", "database.db"}, // Double Take
		"faces/a/1.jpg": {"faces/unknown/2.jpg", "model/trained.clf"},     // Viseron
	} {
		require.Equal(t, map[string]string{person: "a"}, listed(t, append(others, person)...))
	}
}
