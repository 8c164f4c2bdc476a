package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"

	"lintel/store/durable"
	"lintel/store/pages"
)

// inspection is what people.db was found to hold, before bbolt has seen it.
type inspection struct {
	// tally is nil if it could not be read.
	tally *tally
	sums  sums
	// fault is nil if the file is sound.
	fault error
}

// inspect reads the crops only if they are few, or if it is to be thorough.
// Its error is a refusal: the file may be sound, and must be left alone.
func (p *People) inspect(thorough bool) (in inspection, err error) {
	var format, stored []byte
	walk := pages.Walk{See: func(bucket string, key, value []byte) error {
		switch {
		case bucket != string(metaBucket):
			in.sums.add(record{bucket, key, value})
		case bytes.Equal(key, versionKey):
			format = bytes.Clone(value)
		case bytes.Equal(key, tallyKey):
			stored = bytes.Clone(value)
		}
		return nil
	}}
	if !thorough && durable.StampOf(p.path()).Size > smallFile {
		walk.Skim = func(bucket string) bool { return bucket == cropsBucket }
	}
	if in.fault = walk.Path(p.path()); errors.Is(in.fault, fs.ErrPermission) || errors.Is(in.fault, syscall.EMFILE) {
		return in, in.fault
	}
	var tallyErr error
	in.tally, tallyErr = decodeTally(stored)
	for _, err := range []error{checkFormat(p.path(), format), tallyErr} {
		if errors.Is(err, ErrNewer) {
			return in, err
		} else if in.fault == nil {
			in.fault = err
		}
	}
	if in.tally == nil {
		return in, nil
	}
	if in.tally.Site != p.keys.SiteCheck() {
		return in, p.keys.Refusal("belongs to another database")
	}
	if walk.Skim != nil {
		copy(in.sums[:cropShards], in.tally.Sums[:])
	}
	if in.fault == nil && in.sums != in.tally.Sums {
		in.fault = errSums
	}
	return in, nil
}

// latest is the tally of the last change that any file knows of, or nil if none tells.
func latest(tallies ...*tally) (last *tally) {
	for _, t := range tallies {
		if t != nil && (last == nil || t.Change > last.Change) {
			last = t
		}
	}
	return last
}

// attach opens people.db, first restoring it if it is damaged or out of date.
// While running, what it should hold is known. The caller holds committing.
func (p *People) attach(thorough bool) error {
	log := &changeLog{path: filepath.Join(p.dir, logFile), key: p.logKey}
	log.stamp = durable.StampOf(log.path)
	in, err := p.inspect(thorough)
	if err != nil {
		return err
	}
	mark, markErr := p.readMark()
	logged, logErr := log.tallyBefore(log.stamp.Size)
	if err := errors.Join(markErr, logErr); err != nil {
		return err
	}
	want := p.tally.Load()
	var sequel []record
	if want == nil {
		var torn bool
		if sequel, torn = log.sequel(mark, logged); torn {
			logged = nil
		}
		want = latest(mark.tally, in.tally, logged)
	}
	if want != nil && want.Keys > p.keys.Size() {
		return p.keys.Refusal("is cut short, or older than the database")
	}

	// Nothing has been written so far, and nothing is refused from here on.
	if !p.snapshotting {
		removeLeftovers(p.dir)
	}
	logWhole := true
	db := &database{path: p.path(), checked: true}
	if in.fault != nil || !in.tally.is(want) {
		if sequel == nil || in.fault != nil || !in.tally.is(mark.tally) || p.redo(log, in.tally, sequel, want) != nil {
			if db, want, logWhole, err = p.restore(in, want, log); err != nil {
				return err
			}
		}
	}
	if err := db.open(); err != nil {
		return err
	}
	p.db.Store(db)
	p.tally.Store(want)
	p.stamp, p.log, p.failure = durable.StampOf(db.path), nil, db.readOnly
	if p.failure != nil {
		return nil //nolint:nilerr // it can still be read
	}
	if logWhole {
		p.resumeLog(log, logged, mark)
	}
	if p.log == nil {
		p.startSnapshot()
	}
	return nil
}

// resumeLog goes on with the log, if it holds the last change.
func (p *People) resumeLog(log *changeLog, logged *tally, mark peopleMark) {
	last := p.tally.Load()
	if log.end = log.stamp.Size; !logged.is(last) {
		// What follows the mark is torn, so it was never acknowledged.
		if marked, _ := log.tallyBefore(mark.logEnd); !marked.is(last) || log.cut(mark.logEnd) != nil {
			if mark.tally.is(last) {
				p.loseLog("was damaged, missing or out of date")
			}
			return
		}
	}
	if p.log = log; !mark.tally.is(last) || mark.logEnd != log.end {
		p.writeMark()
	}
}

// mend answers damage that was found while running. The caller holds committing.
func (p *People) mend(cause error) error {
	if old := p.db.Swap(nil); old != nil {
		old.abandon()
	}
	if err := p.attach(true); err != nil {
		p.failure = fmt.Errorf("%s, and cannot be restored now: %w. Doors go on from memory, but nothing can be changed; restart Lintel", cause.Error(), err)
	}
	return p.failure
}

func (p *People) path() string { return filepath.Join(p.dir, peopleFile) }
