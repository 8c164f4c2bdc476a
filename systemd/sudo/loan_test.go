package sudo

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// tree makes folders (ending in a slash), links (name>target) and files. Those that begin with ! are closed to others.
func tree(t *testing.T, entries ...string) string {
	top, err := os.MkdirTemp("/tmp", "loan")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(top)) })
	require.NoError(t, os.Chmod(top, 0o755))
	for _, entry := range entries {
		mode := fs.FileMode(0o755)
		if entry[0] == '!' {
			entry, mode = entry[1:], 0o700
		}
		name, target, isLink := strings.Cut(entry, ">")
		path := filepath.Join(top, name)
		switch {
		case isLink:
			require.NoError(t, os.Symlink(strings.Replace(target, "TOP", top, 1), path))
			continue
		case strings.HasSuffix(name, "/"):
			require.NoError(t, os.Mkdir(path, mode))
		default:
			require.NoError(t, os.WriteFile(path, nil, mode))
		}
		require.NoError(t, os.Chmod(path, mode))
	}
	return top
}

func TestOnlyWhatIsNamedAndClosedIsLent(t *testing.T) {
	top := tree(t, "open/", "open/a.jpg", "!open/b.jpg", "open/link>TOP/home/ada.jpg", "open/loop>loop",
		"!home/", "home/ada.jpg", "!home/diary", "home/people/", "home/people/Bo/", "!home/people/Bo/1.jpg", "home/people/self>.")
	for _, c := range []struct{ here, words, want string }{
		{"open", "Ada a.jpg loop", ""},
		{"open", "b.jpg", "open/b.jpg"},
		{"open", "link", "home home/ada.jpg"},
		{"open", "../home/typo.jpg", "home"},
		{"home", "Ada ada.jpg ./ada.jpg", "home home/ada.jpg"},
		{"home/people/Bo", "../../ada.jpg", "home home/people home/people/Bo home/ada.jpg"},
		{"open", top + "/home/people/", "home home/people home/people/Bo home/people/Bo/1.jpg home/people/self"},
	} {
		var lent []string
		for _, l := range (User{uid: 54321}).loans(filepath.Join(top, c.here), strings.Fields(c.words)) {
			lent = append(lent, strings.TrimPrefix(l.path, top+"/"))
		}
		require.Equal(t, c.want, strings.Join(lent, " "), "%s in %s", c.words, c.here)
	}
}
