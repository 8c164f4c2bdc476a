package eval

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Each kind of label file is refused by name, or tells only of pictures that exist.
func FuzzLabels(f *testing.F) {
	f.Add("10 1\n" + strings.Repeat("a 1 2\r\na 1 b 1\n", 5))
	f.Add("\ufeffa, 1, No-Mask\n,,\n\"a\",2,N95\n")
	f.Add("a.jpg\n0\n0 0 0 0\na.jpg\n2\n1 2 3 4\n5 6 7 8 0 0 0 1 0 0\n")
	f.Add("version: 1\n{\n" + strings.Repeat("1.5 2\n", 68) + "}\n")
	f.Add("# one person a line\na, b\n")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "..") {
			return // It would name the test machine's own files.
		}
		file := put(t, dir, "pairs.txt", text)
		if os.Link(file, filepath.Join(dir, "bbx_gt.txt")) == nil {
			require.NoError(t, os.Link(file, filepath.Join(dir, "our_labels.txt")))
			for _, picture := range []string{"a/a_0001.jpg", "a/a_0002.jpg", "b/b_0001.png", "images/a.jpg"} {
				put(t, dir, picture, "")
			}
		}
		pairs, pairsErr := ReadPairs(dir)
		for _, pair := range pairs {
			require.FileExists(t, pair.A)
			require.Equal(t, pair.Same, filepath.Dir(pair.A) == filepath.Dir(pair.B))
		}
		masks, masksErr := readMasks(dir)
		for picture := range masks {
			require.FileExists(t, picture)
		}
		scenes, scenesErr := readScenes(dir)
		for _, s := range scenes {
			for _, box := range s.faces {
				require.True(t, box.W > 0 && box.H > 0)
			}
		}
		points, pointsErr := readPoints(file)
		require.True(t, pointsErr != nil || len(points) == 68 || len(points) == 98, "%d points", len(points))
		for _, err := range []error{pairsErr, masksErr, scenesErr, pointsErr, mergeDuplicates([]Photo{{Label: "a"}, {Label: "b"}}, file)} {
			if err != nil {
				require.ErrorContains(t, err, dir)
			}
		}
	})
}
