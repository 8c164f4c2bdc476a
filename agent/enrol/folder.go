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
// file, that bears their name.
func Folder(dir string) ([]Item, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var items []Item
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if isClutter(name) {
			continue
		}
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			items = append(items, Item{strings.TrimSuffix(name, filepath.Ext(name)), path})
			continue
		}
		// The slash has a person's folder followed if it is a link.
		err := filepath.WalkDir(path+"/", func(file string, entry fs.DirEntry, err error) error {
			switch clutter := err == nil && isClutter(entry.Name()); {
			case clutter && entry.IsDir():
				return fs.SkipDir
			case !clutter && (err != nil || !entry.IsDir()):
				// What cannot be read is listed too, so that it gets its own result.
				items = append(items, Item{name, file})
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if len(items) == 0 {
		return nil, fmt.Errorf("%s holds no files; give it a folder of photos for each person", dir)
	}
	return items, nil
}

// isClutter reports whether a file is one that systems leave among photos.
func isClutter(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"thumbs.db", "desktop.ini", "__macosx", "@eadir"}, strings.ToLower(name))
}
