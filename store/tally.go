package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"

	"lintel/store/keyring"
)

// Records are dealt into shards by their keys, so that a loss puts few others in doubt.
const (
	shardCount = 256
	// The crops have the first shards, and the policy the next.
	cropShards  = 32
	policyShard = cropShards
)

var (
	tallyKey   = []byte("tally")
	tallySize  = binary.Size(tally{}) + crc32.Size
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// tally sums up all the records after one change. people.db, its log and its
// mark each hold it, so that each shows what the others lack.
type tally struct {
	Format uint64
	// Site is the check of the master key.
	Site [keyring.CheckSize]byte
	// Change counts the changes so far, and Keys the slots that they need.
	Change, Keys uint64
	// Bytes is the size of a snapshot's records.
	Bytes int64
	Sums  sums
	// Revisions counts the records ever replaced or deleted. A copy that has
	// seen them all may lack records, but holds none that is out of date.
	Revisions [shardCount]uint16
}

// sums adds up the checksums of each shard's records.
type sums [shardCount]uint32

func (s *sums) add(r record) { s[r.shard()] += r.checksum() }

func (r record) place() uint32 {
	return crc32.Update(crc32.Checksum([]byte(r.bucket+"/"), castagnoli), castagnoli, r.key)
}

func (r record) shard() int {
	switch {
	case r.bucket == cropsBucket:
		return int(r.place() % cropShards)
	case r.bucket == permitsBucket && string(r.key) == keyring.SiteID:
		return policyShard
	}
	return policyShard + 1 + int(r.place()%(shardCount-policyShard-1))
}

// checksum is stirred, as plain CRCs of like damage to two records could cancel out.
func (r record) checksum() uint32 {
	return bits.RotateLeft32(crc32.Update(r.place(), castagnoli, r.value)*0x9E3779B1, 15) * 0x85EBCA77
}

// replace counts r in the place of the old value, which is nil if there was none.
func (t *tally) replace(old []byte, r record) {
	if was := (record{r.bucket, r.key, old}); old != nil {
		t.Sums[r.shard()] -= was.checksum()
		t.Revisions[r.shard()]++
		t.Bytes -= was.logged()
	}
	if r.value != nil {
		t.Sums.add(r)
		t.Bytes += r.logged()
	}
}

func (t *tally) encode() []byte {
	encoded, _ := binary.Append(make([]byte, 0, tallySize), binary.BigEndian, t) // its size is fixed
	return binary.BigEndian.AppendUint32(encoded, crc32.Checksum(encoded, castagnoli))
}

// decodeTally fails with ErrNewer for a later format, whose tally must begin and end as this one does.
func decodeTally(encoded []byte) (*tally, error) {
	end := len(encoded) - crc32.Size
	if end < 8 || crc32.Checksum(encoded[:end], castagnoli) != binary.BigEndian.Uint32(encoded[end:]) {
		return nil, errors.New("its checksums are missing")
	}
	if err := refuseNewer(peopleFile, binary.BigEndian.Uint64(encoded)); err != nil {
		return nil, err
	}
	t := new(tally)
	if _, err := binary.Decode(encoded, binary.BigEndian, t); err != nil {
		return nil, fmt.Errorf("its checksums: %w", err)
	}
	return t, nil
}

// is reports whether both are there, and the same.
func (t *tally) is(other *tally) bool { return t != nil && other != nil && *t == *other }
