package enrol

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Item is a file to enrol under a name.
type Item struct{ Name, Path string }

// Folder lists the files in dir, which holds for each person a folder, or a
// file, that bears their name. It reads the face folders of Frigate, Double Take
// and Viseron too, without their Strangers.
func Folder(dir string) (items []Item, err error) {
	strangers := Strangers(dir)
	dir = peopleFolder(dir)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		switch {
		case isClutter(name):
		case !isFolder(path):
			items = append(items, Item{strings.TrimSuffix(name, filepath.Ext(name)), path})
		case !slices.Contains(strangers, path):
			items = append(items, personFiles(name, path)...)
		}
	}
	if len(items) == 0 {
		return nil, fmt.Errorf("%s holds no files; give it a folder of photos for each person", dir)
	}
	return items, nil
}

// Strangers lists the folders in which Frigate and Viseron keep faces that nobody has named.
func Strangers(dir string) []string {
	dir = peopleFolder(dir)
	return slices.DeleteFunc([]string{filepath.Join(dir, "train"), filepath.Join(dir, "unknown")}, func(path string) bool { return !isFolder(path) })
}

// peopleFolder steps from another program's own folder into the one with its
// people: Double Take's train, or Frigate's or Viseron's faces.
func peopleFolder(dir string) string {
	for _, name := range []string{"train", "faces"} {
		inner := filepath.Join(dir, name)
		entries, _ := os.ReadDir(inner)
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.IsDir() && !isClutter(e.Name()) }) {
			return inner
		}
	}
	return dir
}

func personFiles(name, dir string) (items []Item) {
	// The slash has the folder followed if it is a link.
	_ = filepath.WalkDir(dir+"/", func(file string, entry fs.DirEntry, err error) error {
		switch clutter := err == nil && isClutter(entry.Name()); {
		case clutter && entry.IsDir():
			return fs.SkipDir
		case !clutter && (err != nil || !entry.IsDir()):
			// What cannot be read is listed too, so that it gets its own result.
			items = append(items, Item{name, file})
		}
		return nil
	})
	return items
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// isClutter reports whether a file is one that systems leave among photos.
func isClutter(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"thumbs.db", "desktop.ini", "__macosx", "@eadir"}, strings.ToLower(name))
}
