package eval

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/face"
)

func put(t *testing.T, dir, name, content string) string {
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestDuplicatesChain(t *testing.T) {
	photos := []Photo{{Label: "Bob"}, {Label: "Rob Roy"}, {Label: "Roy, R"}, {Label: "Zoe\u0308"}, {Label: "Zo"}, {Label: "Ada"}}
	dir := t.TempDir()
	require.NoError(t, mergeDuplicates(photos, put(t, dir, "d", "# one person a line\r\n\"Roy, R\", Rob Roy,\r\n,,\r\n\"Roy, R\",Bob\nZoë,Zo")))
	require.Equal(t, []Photo{{Label: "Bob"}, {Label: "Bob"}, {Label: "Bob"}, {Label: "Zo"}, {Label: "Zo"}, {Label: "Ada"}}, photos)
	require.ErrorContains(t, mergeDuplicates(photos, put(t, dir, "d", "Bob Ada")), "line 1: expected")
	require.ErrorContains(t, mergeDuplicates(photos, put(t, dir, "d", "\nBob, Eve")), `line 2: there are no pictures in a folder named "Eve"`)
}

func TestReadMasks(t *testing.T) {
	dir := t.TempDir()
	a1, a2 := put(t, dir, "a/a_0001.jpg", ""), put(t, dir, "a/a_0002.jpg", "")
	put(t, dir, "our_labels.txt", "a, 1, No-Mask\n,,\na,2,N95\n")
	masks, err := readMasks(dir)
	require.NoError(t, err)
	require.Equal(t, map[string]bool{a1: false, a2: true}, masks)
	put(t, dir, "our_labels.txt", "")
	_, err = readMasks(dir)
	require.ErrorContains(t, err, "holds no labels")
}

func TestReadScenes(t *testing.T) {
	dir := t.TempDir()
	empty, full := put(t, dir, "images/empty.jpg", ""), put(t, dir, "images/the hall.jpg", "")
	put(t, dir, "bbx_gt.txt", "empty.jpg\n0\n0 0 0 0 0 0 0 0 0 0\nempty.jpg\n0\nthe hall.jpg\n2\n1 2 3 4\n5 6 7 8 0 0 0 1 0 0 \n")
	scenes, err := readScenes(dir)
	require.NoError(t, err)
	require.Equal(t, []scene{{file: empty}, {file: empty}, {full, []face.Box{{X: 1, Y: 2, W: 3, H: 4}}, []face.Box{{X: 5, Y: 6, W: 7, H: 8}}}}, scenes)
	for text, cause := range map[string]string{
		"empty.jpg":               "line 1: the number of faces",
		"empty.jpg\n2\n1 2 3 4":   "line 2: expected the number",
		"empty.jpg\n1\n1,5 2 3 4": "line 3: expected `x y",
		"gone.jpg\n0":             "line 1: expected a picture's path",
		"empty.jpg\n0":            "labels no faces",
	} {
		put(t, dir, "bbx_gt.txt", text)
		_, err := readScenes(dir)
		require.ErrorContains(t, err, cause)
	}
}

func TestReadPoints(t *testing.T) {
	dir, body := t.TempDir(), strings.Repeat("1 2.5\n", 68)
	points, err := readPoints(put(t, dir, "a.pts", "version: 1\nn_points:  68\n{\n"+body+"}"))
	require.NoError(t, err)
	require.Equal(t, face.Point{Y: 1.5}, points[67])
	for text, cause := range map[string]string{body + "1 2": "has 69 points", body + "NaN 2": "line 69: expected", "": "has 0 points"} {
		_, err := readPoints(put(t, dir, "a.pts", text))
		require.ErrorContains(t, err, cause)
	}
}
