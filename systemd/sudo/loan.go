package sudo

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLinks is the kernel's own limit on links in one path.
const maxLinks = 40

// loan is a file, link or folder that root can read and the user cannot. No link leads to its path.
type loan struct {
	path string
	info fs.FileInfo
	// barrier is the first folder on the way that is closed to the user, if any.
	barrier string
}

// loans lists what the user needs to read all that the words name, each folder before its content.
func (u User) loans(here string, words []string) []loan {
	l := lister{User: u, barriers: map[string]string{}, opened: map[string]bool{}}
	if _, ok := l.follow("/", here, 0); !ok {
		words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !filepath.IsAbs(word) })
	}
	for _, word := range words {
		if word != "" {
			l.lend(here, word)
		}
	}
	return l.loans
}

type lister struct {
	User
	loans []loan
	// barriers has an entry for each path that was met.
	barriers map[string]string
	opened   map[string]bool
}

func (l *lister) lend(from, path string) {
	target, ok := l.follow(from, path, 0)
	if !ok || l.opened[target] {
		return
	}
	l.opened[target] = true
	entries, _ := os.ReadDir(target) // It may be a file.
	for _, entry := range entries {
		l.lend(target, entry.Name())
	}
}

// follow goes along a path as the kernel would, as far as it exists, so that a mistyped name is reported as missing.
func (l *lister) follow(at, path string, links int) (target string, ok bool) {
	if filepath.IsAbs(path) {
		at = "/"
	}
	for name := range strings.SplitSeq(path, "/") {
		next := filepath.Join(at, name)
		info, err := os.Lstat(next)
		if err != nil {
			return "", false
		}
		l.meet(next, info)
		// The user could aim its own links, and anything in its own folders, at root's secrets.
		if l.owns(info) {
			return "", false
		}
		if link, err := os.Readlink(next); err == nil {
			if links == maxLinks {
				return "", false
			}
			if next, ok = l.follow(at, link, links+1); !ok {
				return "", false
			}
		}
		at = next
	}
	return at, true
}

func (l *lister) meet(path string, info fs.FileInfo) {
	if _, met := l.barriers[path]; met {
		return
	}
	barrier := l.barriers[filepath.Dir(path)]
	if barrier == "" && info.IsDir() && !l.mayRead(info) {
		barrier = path
	}
	l.barriers[path] = barrier
	special := info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
	if !special && (barrier != "" || !l.mayRead(info)) {
		l.loans = append(l.loans, loan{path, info, barrier})
	}
}

func (u User) owns(info fs.FileInfo) bool { return int(stat(info).Uid) == u.uid }

func (u User) mayRead(info fs.FileInfo) bool {
	rights, needed := info.Mode().Perm(), fs.FileMode(0o4)
	if info.IsDir() {
		needed = 0o5
	}
	if u.owns(info) {
		rights >>= 6
	} else if slices.Contains(u.groups, int(stat(info).Gid)) {
		rights >>= 3
	}
	return rights&needed == needed
}
