//go:build crash

package crash

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
)

const sector, block = 512, 4096

// node is a file or a folder on a disk that promises no more than POSIX does: a file's
// sync saves its content but not its name, and what has not been synced may reach the disk in any part and order.
type node struct {
	// content or entries is what a reader sees, and saved or savedEntries what is on the disk.
	content, saved        []byte
	entries, savedEntries map[string]*node
	writes                []write
	// namings each set some entries at once. A nil node removes one.
	namings []map[string]*node
}

// write with no data sets the size.
type write struct {
	at   int
	data []byte
}

func (w write) onto(content []byte) []byte {
	end := w.at + len(w.data)
	content = append(content, make([]byte, max(0, end-len(content)))...)
	if copy(content[w.at:], w.data); w.data == nil {
		return content[:end]
	}
	return content
}

func newFolder() *node { return &node{entries: map[string]*node{}, savedEntries: map[string]*node{}} }

func diskOf(files folder) *node {
	root := newFolder()
	for _, path := range slices.Sorted(maps.Keys(files)) {
		n := &node{content: bytes.Clone(files[path])}
		if files[path] == nil {
			n = newFolder()
		}
		if path != "." {
			root.find(filepath.Dir(path)).name(map[string]*node{filepath.Base(path): n})
		}
	}
	root.syncAll()
	return root
}

func (n *node) find(path string) *node {
	for name := range strings.SplitSeq(path, "/") {
		if n != nil && name != "." {
			n = n.entries[name]
		}
	}
	return n
}

func (n *node) write(w write) { n.content, n.writes = w.onto(n.content), append(n.writes, w) }

func (n *node) name(naming map[string]*node) {
	maps.Copy(n.entries, naming)
	n.namings = append(n.namings, naming)
}

// dirty counts the blocks that a sync would write.
func (n *node) dirty() int {
	blocks := map[int]bool{}
	for _, w := range n.writes {
		for b := w.at / block; w.data != nil && b*block < w.at+len(w.data); b++ {
			blocks[b] = true
		}
	}
	return len(blocks)
}

func (n *node) sync() {
	n.saved, n.savedEntries, n.writes, n.namings = bytes.Clone(n.content), maps.Clone(n.entries), nil, nil
}

func (n *node) syncAll() {
	n.sync()
	for _, child := range n.entries {
		if child != nil {
			child.syncAll()
		}
	}
}

// cut is what the disk holds if each unsynced sector, size and name has reached it by that chance.
func (n *node) cut(random *rand.Rand, chance float64) folder {
	files, contents := folder{}, map[*node][]byte{}
	reached := func() bool { return random.Float64() < chance }
	var visit func(path string, n *node)
	visit = func(path string, n *node) {
		if n.entries == nil {
			if contents[n] == nil {
				contents[n] = n.torn(reached)
			}
			files[path] = contents[n]
			return
		}
		files[path] = nil
		entries := maps.Clone(n.savedEntries)
		for _, naming := range n.namings {
			if reached() {
				maps.Copy(entries, naming)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			if entries[name] != nil {
				visit(filepath.Join(path, name), entries[name])
			}
		}
	}
	visit(".", n)
	return files
}

func (n *node) torn(reached func() bool) []byte {
	content := append([]byte{}, n.saved...)
	for _, w := range n.writes {
		// The size may come without the data.
		if end := w.at + len(w.data); (w.data == nil || end > len(content)) && reached() {
			content = write{at: end}.onto(content)
		}
		for len(w.data) > 0 {
			size := min(len(w.data), sector-w.at%sector)
			if reached() {
				content = write{w.at, w.data[:size]}.onto(content)
			}
			w = write{w.at + size, w.data[size:]}
		}
	}
	return content
}
