package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"

	"lintel/store/durable"
	"lintel/store/pages"
)

const (
	// newSuffix marks a file that is being made, and is of no use after a crash.
	newSuffix = ".new"
	// snapshotSlack keeps a small gallery from being copied at every other change.
	snapshotSlack = 256 << 10
	// syncEvery keeps a long copy from piling up in front of the journal's writes.
	syncEvery = 8 << 20
)

// snapshotIfDue begins a new log once more than half of this one is out of date,
// so that snapshots never cost more than the changes did. The caller holds committing.
func (p *People) snapshotIfDue() {
	if p.log.end > max(2*p.tally.Load().Bytes+snapshotSlack, p.snapshotPutOff) {
		p.startSnapshot()
	}
}

// startSnapshot is called with committing held. Changes go on meanwhile, if there is a log to take them.
func (p *People) startSnapshot() {
	if p.snapshotting {
		return
	}
	p.snapshotting = true
	go func() {
		db := p.db.Load()
		err := p.snapshot(db)
		p.committing.Lock()
		defer p.committing.Unlock()
		defer p.snapshotEnded.Broadcast()
		p.snapshotting, p.snapshotPutOff, p.snapshotFailure = false, 0, nil
		if err != nil {
			p.snapshotFailure = fmt.Errorf("a snapshot of %s cannot be written: %w", peopleFile, err)
		}
		switch {
		case errors.Is(err, ErrDamaged) && p.db.Load() == db:
			_ = p.mend(err) // it keeps its failure for those who ask
		case p.log == nil && p.db.Load() != db && p.failure == nil:
			p.startSnapshot()
		case p.log != nil && err != nil:
			p.snapshotPutOff = p.log.end + p.log.end/8
		}
	}()
}

// awaitSnapshot is called with committing held, which it lets go of meanwhile.
func (p *People) awaitSnapshot() {
	for p.snapshotting {
		p.snapshotEnded.Wait()
	}
}

// snapshot replaces the log with one that begins now, once it has read that back from the disk.
func (p *People) snapshot(db *database) error {
	if db == nil {
		return errReplaced
	}
	path := filepath.Join(p.dir, logFile)
	if err := needRoom(p.dir, p.tally.Load().Bytes); err != nil {
		return err
	}
	file, err := os.OpenFile(path+newSuffix, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	var taken *tally
	var old *changeLog
	var oldEnd int64
	err = p.pinned(db, func() {
		if taken, old = p.tally.Load(), p.log; old != nil {
			oldEnd = old.end
		}
	}, func(tx *bolt.Tx) error { return p.writeSnapshot(db, tx, taken, file) })
	if err != nil {
		return err
	}
	if err := p.readBack(file, taken); err != nil {
		return err
	}

	p.committing.Lock()
	defer p.committing.Unlock()
	if !taken.is(p.tally.Load()) {
		if p.log != old || old == nil {
			return errReplaced
		}
		if err := old.copyFrom(oldEnd, file); err != nil {
			return err
		}
	}
	p.log = nil // until the name is known to lead to the new one
	if err := durable.Rename(file.Name(), path); err != nil {
		return err
	}
	written := durable.StampOf(path)
	p.log = &changeLog{path, p.logKey, written.Size, written}
	p.writeMark()
	return nil
}

var errReplaced = errors.New("the files were replaced meanwhile")

// pinned calls note between two changes, and then read on the database as it was at that moment.
func (p *People) pinned(db *database, note func(), read func(*bolt.Tx) error) error {
	unlock := hold(&p.committing)
	defer unlock()
	if p.db.Load() != db {
		return errReplaced
	}
	if err := p.untouched(db); err != nil {
		return err
	}
	return db.view(func(tx *bolt.Tx) error {
		note()
		unlock()
		return read(tx)
	})
}

// everyRecord gives see all the records, and fails if they do not add up to t.
func everyRecord(db *database, tx *bolt.Tx, t *tally, see func(record) error) error {
	var found sums
	walk := pages.Walk{See: func(bucket string, key, value []byte) error {
		if bucket == string(metaBucket) {
			return nil
		}
		r := record{bucket, key, value}
		found.add(r)
		return see(r)
	}}
	switch fault := walk.Tx(db.handle, tx); {
	case walk.Ended() != nil:
		return walk.Ended()
	case fault != nil:
		return db.damaged(fault)
	case found != t.Sums:
		return db.damaged(errSums)
	}
	return nil
}

var errSums = errors.New("its records do not fit their checksums")

func (p *People) writeSnapshot(db *database, tx *bolt.Tx, t *tally, file *os.File) error {
	w, unsynced := newFrameWriter(file, 0, p.logKey), int64(0)
	sync := func() error {
		unsynced = 0
		// Dropping it from the cache has it read back from the card.
		return errors.Join(w.Flush(), file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
	}
	w.tally(t)
	err := everyRecord(db, tx, t, func(r record) error {
		w.record(t.Change, r)
		if unsynced += r.logged(); unsynced < syncEvery {
			return nil
		}
		return sync()
	})
	if err != nil {
		return err
	}
	w.tally(t)
	return sync()
}

func (p *People) readBack(file *os.File, t *tally) error {
	var found sums
	whole, err := readFrames(file, 0, durable.StampOf(file.Name()).Size, p.logKey, func(f frame) error {
		if f.tally == nil {
			found.add(f.record)
		}
		return nil
	})
	if err == nil && (!whole || found != t.Sums) {
		return errors.New("it does not read back as it was written, so the disk may be failing")
	}
	return err
}

// copyFrom adds the changes after an offset to another log.
func (l *changeLog) copyFrom(offset int64, to *os.File) error {
	w := newFrameWriter(to, durable.StampOf(to.Name()).Size, l.key)
	whole, err := l.read(offset, l.end, func(f frame) error {
		if f.tally != nil {
			w.tally(f.tally)
		} else {
			w.record(f.change, f.record)
		}
		return nil
	})
	if err == nil && !whole {
		return errReplaced
	}
	return errors.Join(err, w.Flush(), to.Sync())
}
