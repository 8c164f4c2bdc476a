package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

const (
	// leastRoom is about what one enrolment and its events need.
	leastRoom = 1 << 20
	// retryEvery spaces out tries to make the files whole on a disk that had no room, or was read-only.
	retryEvery = 30 * time.Second
)

// needRoom keeps a large file from filling the disk only to fail.
func needRoom(dir string, size int64) error {
	var disk unix.Statfs_t
	switch err := unix.Statfs(dir, &disk); {
	case err != nil:
		return fmt.Errorf("%s: %w", dir, err)
	case disk.Flags&unix.ST_RDONLY != 0:
		return fmt.Errorf("%s: %w", dir, syscall.EROFS)
	case disk.Blocks > 0 && int64(disk.Bavail)*disk.Bsize < size:
		return fmt.Errorf("%s: %w", dir, syscall.ENOSPC)
	}
	return nil
}

// Check says why a change would fail, if it would, and mends files that something
// else has touched. It reads no data and, while all is well, writes none.
func (p *People) Check() error {
	disk := needRoom(p.dir, leastRoom)
	p.mendKeys(false)
	p.committing.Lock()
	defer p.committing.Unlock()
	db := p.db.Load()
	retry := disk == nil && time.Since(p.retried) > retryEvery
	if retry && (p.failure != nil || p.log == nil) {
		p.retried = time.Now()
	}
	switch {
	case db == nil:
	case p.failure != nil && retry:
		_ = p.mend(p.failure)
	case p.failure == nil:
		if err := p.untouched(db); err != nil {
			_ = p.mend(err)
		} else if p.log != nil || retry {
			p.checkLog()
		}
	}
	if errors.Is(p.writeFailure, syscall.ENOSPC) || errors.Is(p.writeFailure, syscall.EROFS) {
		p.writeFailure = nil // The disk's own state says whether that lasts.
	}
	if disk != nil {
		disk = fmt.Errorf("the disk is full or read-only, so changes and events may not be saved; doors go on working (%w)", disk)
	}
	return cmp.Or(p.failure, disk, p.writeFailure, p.snapshotFailure)
}

// Scrub reads every byte of the database, the log and the keys, so that damage
// to one copy is mended while the other is still whole. Changes go on meanwhile.
func (p *People) Scrub(ctx context.Context) {
	p.mendKeys(true)
	db := p.db.Load()
	if db == nil || db.inMemory {
		return
	}
	var t *tally
	var log changeLog
	var logged *changeLog
	err := p.pinned(db, func() {
		if t, logged = p.tally.Load(), p.log; logged != nil {
			log = *logged
		}
	}, func(tx *bolt.Tx) error { return everyRecord(db, tx, t, func(record) error { return ctx.Err() }) })
	whole := true
	if err == nil && logged != nil {
		whole, err = log.read(0, log.end, func(frame) error { return ctx.Err() })
	}

	p.committing.Lock()
	defer p.committing.Unlock()
	if needsMending(err) && p.db.Load() == db {
		_ = p.mend(err)
	} else if err == nil && !whole && p.log == logged {
		p.loseLog("was damaged")
		p.checkLog()
	}
}

// mendKeys writes the keys' files anew from memory if they differ from it.
// Unless it is thorough, it looks only at files that something else has touched.
func (p *People) mendKeys(thorough bool) {
	p.writing.Lock()
	defer p.writing.Unlock()
	if !p.closed && (thorough || p.keys.Touched()) {
		p.reportKeys(p.keys.Mend())
		p.mendMaster()
	}
}

func (p *People) mendMaster() {
	if wrong, err := p.keys.MendMaster(); wrong && err == nil {
		p.reportKeys([]string{p.keys.MasterPath()})
	} else if wrong {
		p.report("%s is damaged, and cannot be written (%v). It still works; make a backup, which holds the right key.", p.keys.MasterPath(), err)
	}
}

func (p *People) reportKeys(mended []string) {
	for _, path := range mended {
		p.report("%s was damaged, missing or out of date. It was mended, and nothing was lost.", path)
	}
}
