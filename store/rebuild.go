package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"

	"lintel/store/durable"
	"lintel/store/pages"
)

const (
	damagedSuffix = ".damaged"
	// rebuildBatch is how many bytes of records a rebuilding holds in memory.
	rebuildBatch = 2 << 20
)

var errLossy = errors.New(logFile + " lacks some of it too")

// restore makes a database that holds want, and sets the old one aside. If the
// disk will not take it, it is made in memory and cannot be changed.
func (p *People) restore(in inspection, want *tally, log *changeLog) (db *database, got *tally, logWhole bool, err error) {
	fresh := want == nil && !durable.Exists(p.path()) && !durable.Exists(log.path) && p.keys.Size() <= 1
	if fresh {
		want = &tally{Format: formatVersion, Site: p.keys.SiteCheck()}
	}
	db = &database{path: p.path(), checked: true}
	r := &rebuilding{people: p, old: in, want: want, log: log}
	defer os.Remove(db.path + newSuffix)
	if err = r.onDisk(db.path + newSuffix); err == nil {
		if !fresh {
			p.report("%s", r.account())
		}
		err = r.install(db.path)
	}
	if err != nil && !fresh && !errors.Is(err, errLossy) && !errors.Is(err, ErrNewer) {
		db.inMemory, db.readOnly = true, fmt.Errorf("%s, and is restored in memory only, without its crops, so nothing can be changed: %w", in.cause(), err)
		r = &rebuilding{people: p, old: in, want: want, log: log, noCrops: true}
		if db.handle, err = r.inMemory(); err == nil && r.lossy() {
			db.readOnly = fmt.Errorf("%w. %s", db.readOnly, r.losses())
		}
	}
	return db, r.tally, r.logWhole && !r.lossy(), err
}

func (in inspection) cause() string {
	switch {
	case in.fault == nil:
		return peopleFile + " was an older copy"
	case errors.Is(in.fault, fs.ErrNotExist):
		return peopleFile + " was missing"
	}
	return fmt.Sprintf("%s was damaged (%v)", peopleFile, in.fault)
}

// rebuilding fills a new database from the log, and from what is left of the old one.
type rebuilding struct {
	people *People
	old    inspection
	// want is nil if nothing says what the last change was.
	want    *tally
	log     *changeLog
	noCrops bool

	bolt *bolt.DB
	txn
	batched  int64
	logWhole bool
	loss
}

func (r *rebuilding) onDisk(path string) error {
	if r.want != nil {
		if err := needRoom(r.people.dir, r.want.Bytes); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	return errors.Join(r.fill(path), file.Sync())
}

func (r *rebuilding) inMemory() (*os.File, error) {
	fd, err := unix.MemfdCreate(peopleFile, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), fmt.Sprint("/proc/self/fd/", fd))
	if err := r.fill(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// install keeps the old files by links, so that a crash at any moment leaves all there was to rebuild from.
func (r *rebuilding) install(path string) error {
	old := []string{path}
	if r.lossy() {
		old = append(old, r.log.path)
	}
	for _, path := range old {
		if !durable.Exists(path) {
			continue
		}
		if err := errors.Join(unlessAbsent(os.Remove(path+damagedSuffix)), os.Link(path, path+damagedSuffix)); err != nil {
			return err
		}
	}
	return durable.Rename(path+newSuffix, path)
}

func (r *rebuilding) fill(path string) (err error) {
	if r.bolt, err = bolt.Open(path, 0o600, &bolt.Options{NoSync: true}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.bolt.Close()) }()
	r.txn = txn{db: &database{path: path}, tally: &tally{Format: formatVersion, Site: r.people.keys.SiteCheck()}}
	if r.tx, err = r.bolt.Begin(true); err != nil {
		return err
	}
	defer func() { _ = r.tx.Rollback() }() // if it has not ended
	for _, step := range []func() error{r.replay, r.salvage, r.settle} {
		if err := step(); err != nil {
			return err
		}
	}
	if err := putFormat(r.tx, formatVersion); err != nil {
		return err
	}
	if err := r.tx.Bucket(metaBucket).Put(tallyKey, r.tally.encode()); err != nil {
		return err
	}
	return r.tx.Commit()
}

// take stores a record that is only lent.
func (r *rebuilding) take(lent record) error {
	if r.noCrops && lent.bucket == cropsBucket {
		return nil
	}
	if err := r.apply(record{lent.bucket, lent.key, bytes.Clone(lent.value)}); err != nil {
		return err
	}
	r.records = r.records[:0]
	if r.batched += lent.logged(); r.batched < rebuildBatch {
		return nil
	}
	// Each page that was looked at would else count as the process's memory.
	r.db.sweep(r.tx).add(sweepWindow)
	if err := r.tx.Commit(); err != nil {
		return err
	}
	next, err := r.bolt.Begin(true)
	if err == nil {
		r.tx, r.batched = next, 0
	}
	return err
}

func (r *rebuilding) replay() (err error) {
	// Only the snapshot's own tally says how many revisions came before the log.
	base, err := r.log.tallyBefore(tallyFrameSize)
	if err != nil {
		return err
	} else if base != nil {
		r.tally.Revisions = base.Revisions
	}
	r.logWhole, err = r.log.read(0, r.log.stamp.Size, func(f frame) error {
		if r.want != nil && f.change > r.want.Change {
			return nil
		}
		if f.tally != nil {
			r.tally.Change = f.change
			return nil
		}
		return r.take(f.record)
	})
	return err
}

// salvage takes from the old database the shards that the log has left incomplete.
func (r *rebuilding) salvage() error {
	var taken, replaced [shardCount]bool
	for s := range shardCount {
		if !r.lacks(s) {
			continue
		}
		old := r.old.tally
		sound := old != nil && r.old.sums[s] == old.Sums[s]
		current := r.want != nil && (r.old.sums[s] == r.want.Sums[s] || sound && old.Revisions[s] == r.want.Revisions[s])
		stale := r.want == nil || r.tally.Revisions[s] != r.want.Revisions[s]
		taken[s], replaced[s], r.doubted[s] = current || stale && sound, current && stale, stale && !current
	}
	if taken == [shardCount]bool{} {
		return nil
	}
	for _, stale := range r.recordsIn(&replaced) {
		if err := r.take(stale); err != nil {
			return err
		}
	}
	walk := pages.Walk{See: func(bucket string, key, value []byte) error {
		old := record{bucket, key, value}
		if old.bucket == string(metaBucket) || !taken[old.shard()] || r.get(old.bucket, string(old.key)) != nil {
			return nil
		}
		return r.take(old)
	}}
	_ = walk.Path(r.people.path()) // its faults are known
	return walk.Ended()
}

func (r *rebuilding) lacks(shard int) bool {
	return (r.want == nil || r.tally.Sums[shard] != r.want.Sums[shard]) && (shard >= cropShards || !r.noCrops)
}

// recordsIn lists the records of some shards, without their values.
func (r *rebuilding) recordsIn(shards *[shardCount]bool) (found []record) {
	_ = r.tx.ForEach(func(bucket []byte, _ *bolt.Bucket) error {
		return r.each(string(bucket), "", func(key, _ []byte) error {
			if each := (record{bucket: string(bucket), key: key}); shards[each.shard()] {
				found = append(found, record{bucket: each.bucket, key: bytes.Clone(key)})
			}
			return nil
		})
	})
	return found
}
