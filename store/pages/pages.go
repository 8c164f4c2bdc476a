// Package pages reads a bbolt file without trusting it. bbolt follows a page that leads
// back to itself until the process dies, which no recover can stop, and so does its own Check.
package pages

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// bbolt's layout.
const (
	pageHeader   = 16
	elementSize  = 16
	bucketHeader = 16
	metaSize     = 64
	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketFlag   = 1
	maxDepth     = 32
)

var native = binary.NativeEndian

// Walk is one pass over a file. It goes on past a bad page, so that the rest can be saved.
type Walk struct {
	// Skim, if set, names the buckets of which only the branches are read.
	Skim func(bucket string) bool
	// See, if set, is given each record, which it must not keep. Its error ends the walk.
	See func(bucket string, key, value []byte) error

	file         io.ReaderAt
	size         uint64
	reached      []bool
	buffers      [maxDepth][]byte
	fault, ended error
}

// Path is File for a file that may be absent.
func (w *Walk) Path(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return w.File(file, info.Size())
}

// File checks a file that nobody is writing. It returns See's error, or else the first fault.
func (w *Walk) File(file io.ReaderAt, size int64) error {
	w.file = file
	meta := newestMeta(file)
	if meta == nil {
		return errors.New("it does not begin as a database does")
	}
	w.size = uint64(native.Uint32(meta[8:]))
	count := native.Uint64(meta[40:])
	if whole := uint64(size) / w.size; count > whole {
		w.fail("its end is missing")
		count = whole
	}
	w.reached = make([]bool, count)
	w.node(&tree{}, native.Uint64(meta[16:]), 0, nil, nil)
	w.freelist(native.Uint64(meta[32:]))
	return cmp.Or(w.ended, w.fault)
}

// Tx is File for the pages that tx keeps from being written.
func (w *Walk) Tx(file io.ReaderAt, tx *bolt.Tx) error {
	w.file, w.size = file, uint64(tx.DB().Info().PageSize)
	w.reached = make([]bool, uint64(tx.Size())/w.size)
	w.node(&tree{}, uint64(tx.Cursor().Bucket().Root()), 0, nil, nil)
	return cmp.Or(w.ended, w.fault)
}

// Ended is the error of See's that ended the walk, if any.
func (w *Walk) Ended() error { return w.ended }

// newestMeta picks, as bbolt does, the later of the two that are whole.
func newestMeta(file io.ReaderAt) (newest []byte) {
	for _, at := range []int64{0, 4 << 10, 16 << 10, 64 << 10} {
		meta, sum := make([]byte, metaSize), fnv.New64a()
		_, err := file.ReadAt(meta, at+pageHeader)
		sum.Write(meta[:metaSize-8])
		size := int64(native.Uint32(meta[8:]))
		if err == nil && sum.Sum64() == native.Uint64(meta[metaSize-8:]) && size >= 4<<10 && (at == 0 || at == size) &&
			(newest == nil || native.Uint64(meta[48:]) > native.Uint64(newest[48:])) {
			newest = meta
		}
	}
	return newest
}

func (w *Walk) fail(format string, args ...any) {
	if w.fault == nil {
		w.fault = fmt.Errorf(format, args...)
	}
}

func (w *Walk) reach(id uint64) bool {
	if id < 2 || id >= uint64(len(w.reached)) || w.reached[id] {
		w.fail("page %d is out of range, or used twice", id)
		return false
	}
	w.reached[id] = true
	return true
}

// read gives a page with its overflow, which is valid until the next of that depth, or nil.
func (w *Walk) read(id uint64, depth int) []byte {
	if depth >= maxDepth {
		w.fail("page %d lies too deep", id)
		return nil
	}
	page := w.buffers[depth][:0]
	for want := uint64(1); uint64(len(page)) < want*w.size; want = 1 + uint64(native.Uint32(page[12:])) {
		have := uint64(len(page))
		for n := have / w.size; n < want; n++ {
			if !w.reach(id + n) {
				return nil
			}
		}
		page = slices.Grow(page, int(want*w.size-have))[:want*w.size]
		if _, err := w.file.ReadAt(page[have:], int64(id*w.size+have)); err != nil || native.Uint64(page) != id {
			w.fail("page %d cannot be read", id)
			return nil
		}
	}
	w.buffers[depth] = page
	return page
}

// tree is a bucket or, without a name, the list of them.
type tree struct {
	name string
	// skimmed is the depth of the leaves that are not read, once that is known.
	skimmed int
}

// node walks a page, whose keys must lie from low to below high.
func (w *Walk) node(t *tree, id uint64, depth int, low, high []byte) {
	if w.ended != nil {
		return
	}
	if depth > 0 && depth == t.skimmed {
		w.reach(id)
	} else if page := w.read(id, depth); page != nil && !w.elements(t, page, depth, low, high) {
		w.fail("page %d is malformed", id)
	}
}

func (w *Walk) elements(t *tree, page []byte, depth int, low, high []byte) bool {
	list, leaf, ok := parsePage(page)
	if leaf && t.name != "" && w.Skim != nil && w.Skim(t.name) {
		t.skimmed = depth
	}
	for i, e := range list {
		next := high
		if i+1 < len(list) {
			next = list[i+1].key
		}
		if bytes.Compare(e.key, low) < 0 || next != nil && bytes.Compare(e.key, next) >= 0 {
			ok = false
		}
		switch {
		case !leaf:
			w.node(t, e.child, depth+1, e.key, next)
		case t.name == "":
			ok = e.flags == bucketFlag && len(e.value) >= bucketHeader && w.bucket(string(e.key), e.value, depth+1) && ok
		case e.flags != 0:
			ok = false
		case w.See != nil && w.ended == nil:
			w.ended = w.See(t.name, e.key, e.value)
		}
	}
	return ok
}

func (w *Walk) bucket(name string, value []byte, depth int) bool {
	if root := native.Uint64(value); root != 0 {
		w.node(&tree{name: name}, root, depth, nil, nil)
		return true
	}
	// A small one lies within its value, as one leaf.
	inline := value[bucketHeader:]
	return len(inline) >= pageHeader && native.Uint64(inline) == 0 && native.Uint16(inline[8:]) == leafPage && native.Uint32(inline[12:]) == 0 &&
		w.elements(&tree{name: name}, inline, depth, nil, nil)
}

type element struct {
	key, value []byte
	flags      uint32
	child      uint64
}

// parsePage gives the elements up to the first that is out of bounds.
func parsePage(page []byte) (list []element, leaf, ok bool) {
	kind, count := native.Uint16(page[8:]), int(native.Uint16(page[10:]))
	if leaf = kind == leafPage; !leaf && (kind != branchPage || count == 0) || pageHeader+count*elementSize > len(page) {
		return nil, false, false
	}
	list = make([]element, count)
	for i := range list {
		e, rest := &list[i], page[pageHeader+i*elementSize:]
		word := func(n int) uint64 { return uint64(native.Uint32(rest[4*n:])) }
		at, keySize, valueSize := word(0), word(1), uint64(0)
		if e.child = native.Uint64(rest[8:]); leaf {
			e.flags, at, keySize, valueSize = uint32(word(0)), word(1), word(2), word(3)
		}
		if keySize == 0 || at+keySize+valueSize > uint64(len(rest)) {
			return list[:i], leaf, false
		}
		e.key, e.value = rest[at:][:keySize], rest[at+keySize:][:valueSize]
	}
	return list, leaf, true
}

// freelist sees to it that no page in use would be handed out.
func (w *Walk) freelist(id uint64) {
	page := w.read(id, 0)
	if page == nil {
		return
	}
	count, ids := uint64(native.Uint16(page[10:])), page[pageHeader:]
	if count == 0xFFFF {
		count, ids = native.Uint64(ids), ids[8:]
	}
	if native.Uint16(page[8:]) != freelistPage || count > uint64(len(ids)/8) {
		w.fail("its list of free pages is malformed")
		return
	}
	for i := range count {
		w.reach(native.Uint64(ids[8*i:]))
	}
}
