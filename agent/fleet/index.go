package fleet

import (
	"bytes"
	"iter"
	"slices"

	"lintel/agent/fleet/seal"
)

const shards = 256

// entry is all that memory holds of one copy of a record.
type entry struct {
	slot slot
	// version is a digest of its vector, and bytes of the signed copy.
	version, bytes seal.Digest
	id, signer     string
	// erasure numbers the erasures as they came here, from 1.
	erasure uint32
}

func (e entry) compare(other entry) int {
	if order := bytes.Compare(e.slot[:], other.slot[:]); order != 0 {
		return order
	}
	return bytes.Compare(e.version[:], other.version[:])
}

// index is the entries of each shard, in order.
type index struct {
	shards [shards][]entry
	// orphan reports whether a signer has been expelled.
	orphan func(signer string) bool
	// sums are worked out when they are needed.
	sums [shards]*seal.Digest
}

func (x *index) span(s slot) (from, to int) {
	entries := x.shards[s[0]]
	from, _ = slices.BinarySearchFunc(entries, entry{slot: s}, entry.compare)
	for to = from; to < len(entries) && entries[to].slot == s; {
		to++
	}
	return from, to
}

// at returns one entry, none, or one for each of some concurrent versions.
func (x *index) at(s slot) []entry {
	from, to := x.span(s)
	return x.shards[s[0]][from:to]
}

func (x *index) set(s slot, entries []entry) {
	from, to := x.span(s)
	slices.SortFunc(entries, entry.compare)
	x.shards[s[0]], x.sums[s[0]] = slices.Replace(x.shards[s[0]], from, to, entries...), nil
}

// records yields the first entry of each record in a shard.
func (x *index) records(shard byte) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		entries := x.shards[shard]
		for i, e := range entries {
			if (i == 0 || entries[i-1].slot != e.slot) && !yield(e) {
				return
			}
		}
	}
}

// all is records for every shard.
func (x *index) all(yield func(entry) bool) {
	for shard := range shards {
		for e := range x.records(byte(shard)) {
			if !yield(e) {
				return
			}
		}
	}
}

func (x *index) size() (entries int) {
	for _, shard := range x.shards {
		entries += len(shard)
	}
	return entries
}

func (x *index) sum(shard byte) seal.Digest {
	if x.sums[shard] == nil {
		x.sums[shard] = new(x.sumOf(x.shards[shard]))
	}
	return *x.sums[shard]
}

// sumOf is zero for no entries. An orphan counts differently from a good copy of its version.
func (x *index) sumOf(entries []entry) seal.Digest {
	if len(entries) == 0 {
		return seal.Digest{}
	}
	all := make([]byte, 0, 33*len(entries))
	for _, e := range entries {
		all = append(append(append(all, e.slot[:]...), e.version[:]...), 0)
		if x.orphan(e.signer) {
			all[len(all)-1] = 1
		}
	}
	return seal.Sum(all)
}

// allSums is every shard's, end to end.
func (x *index) allSums() []byte {
	all := make([]byte, 0, shards*len(seal.Digest{}))
	for shard := range shards {
		sum := x.sum(byte(shard))
		all = append(all, sum[:]...)
	}
	return all
}
