// Package record merges the versions of a record, in any order to the same end,
// without a clock.
package record

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"slices"
)

// Facts are values by key. Of concurrent edits to one key a deletion wins, and
// then the value that is first in byte order. So a fact must give something,
// and its stricter values must sort first.
type Facts map[string][]byte

// Equal reports whether they say the same.
func (f Facts) Equal(other Facts) bool { return maps.EqualFunc(f, other, bytes.Equal) }

// Actor is one run of a manager. It is drawn at random, so that a manager
// restored from a backup numbers no edit as it did another.
type Actor uint64

// Version is a record, with enough of its past to merge it. With only an ID it precedes all others.
type Version struct {
	ID string
	// Erased follows all other versions, and holds nothing else.
	Erased bool

	// seen counts each actor's edits that this version takes into account.
	seen map[Actor]uint32
	// writes are those that no edit has replaced, in order.
	writes []write
}

// write is what an actor's nth edit did to one key.
type write struct {
	key     string
	actor   Actor
	n       uint32
	deleted bool
	value   []byte
}

func (w write) compare(other write) int {
	return cmp.Or(cmp.Compare(w.key, other.key), cmp.Compare(w.actor, other.actor), cmp.Compare(w.n, other.n))
}

// Facts settles concurrent writes.
func (v Version) Facts() Facts {
	facts := Facts{}
	for _, w := range v.writes {
		if rival, ok := facts[w.key]; !ok || bytes.Compare(w.value, rival) < 0 {
			facts[w.key] = w.value
		}
	}
	for _, w := range v.writes {
		if w.deleted {
			delete(facts, w.key)
		}
	}
	return facts
}

// Edit returns the version after v that has those facts, and whether it differs.
func (v Version) Edit(actor Actor, facts Facts) (Version, bool) {
	old := v.Facts()
	if v.Erased || old.Equal(facts) {
		return v, false
	}
	// A stolen manager may have claimed the last number.
	for v.seen[actor] == math.MaxUint32 {
		actor++
	}
	next := Version{ID: v.ID, seen: map[Actor]uint32{}}
	maps.Copy(next.seen, v.seen)
	next.seen[actor]++
	edits := map[string]write{}
	for key := range old {
		if _, stays := facts[key]; !stays {
			edits[key] = write{key: key, actor: actor, n: next.seen[actor], deleted: true}
		}
	}
	for key, value := range facts {
		if was, ok := old[key]; !ok || !bytes.Equal(was, value) {
			edits[key] = write{key: key, actor: actor, n: next.seen[actor], value: value}
		}
	}
	next.writes = slices.Collect(maps.Values(edits))
	for _, w := range v.writes {
		if _, replaced := edits[w.key]; !replaced {
			next.writes = append(next.writes, w)
		}
	}
	slices.SortFunc(next.writes, write.compare)
	return next, true
}

// Covers reports whether v is other, or follows it.
func (v Version) Covers(other Version) bool {
	if v.Erased || other.Erased {
		return v.Erased
	}
	for actor, n := range other.seen {
		if v.seen[actor] < n {
			return false
		}
	}
	return true
}

// Merge returns the first version that covers both.
func (v Version) Merge(other Version) Version {
	switch {
	case v.Covers(other):
		return v
	case other.Covers(v):
		return other
	}
	merged := Version{ID: v.ID, seen: maps.Clone(v.seen)}
	for actor, n := range other.seen {
		merged.seen[actor] = max(merged.seen[actor], n)
	}
	// A write that the other side has seen and lacks was replaced there.
	for _, w := range v.writes {
		if _, shared := slices.BinarySearchFunc(other.writes, w, write.compare); shared || other.seen[w.actor] < w.n {
			merged.writes = append(merged.writes, w)
		}
	}
	for _, w := range other.writes {
		if v.seen[w.actor] < w.n {
			merged.writes = append(merged.writes, w)
		}
	}
	slices.SortFunc(merged.writes, write.compare)
	return merged
}
