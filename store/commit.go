package store

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"lintel/store/durable"
	"lintel/store/keyring"
)

// view reads people.db. fn must not start another transaction. If it meets
// damage it is run again once that is mended, so it must bear repeating.
func (p *People) view(fn func(*txn) error) error {
	db := p.db.Load()
	err := p.tryView(db, fn)
	if !needsMending(err) && !errors.Is(err, bolterrors.ErrDatabaseNotOpen) {
		return err
	}
	p.committing.Lock()
	if db != nil && p.db.Load() == db && needsMending(err) {
		_ = p.mend(err)
	}
	db, err = p.db.Load(), p.failure
	p.committing.Unlock()
	if db == nil {
		return err
	}
	return p.tryView(db, fn)
}

// needsMending leaves out the loss of a key, which no other copy of the record would make good.
func needsMending(err error) bool {
	return errors.Is(err, ErrDamaged) && !errors.Is(err, keyring.ErrNoKey)
}

func (p *People) tryView(db *database, fn func(*txn) error) error {
	if db == nil {
		return bolterrors.ErrDatabaseNotOpen
	}
	// Whoever holds the lock may be writing, and has looked already.
	if p.committing.TryLock() {
		err := p.untouched(db)
		if p.committing.Unlock(); err != nil {
			return err
		}
	}
	return db.view(func(tx *bolt.Tx) error { return fn(&txn{db: db, tx: tx}) })
}

// untouched fails if something else has written to people.db. The caller holds committing.
func (p *People) untouched(db *database) error {
	if !db.inMemory && durable.StampOf(db.path) != p.stamp {
		return db.damaged("something else has changed it")
	}
	return nil
}

// update stores all that fn writes, or nothing. fn is as for view.
func (p *People) update(fn func(*txn) error) error {
	if fallbackIn(p.dir) != "" {
		return ErrFrozen
	}
	return p.convert(fn)
}

// convert is update for what an update that goes back may undo.
func (p *People) convert(fn func(*txn) error) error {
	p.committing.Lock()
	defer p.committing.Unlock()
	err := p.commit(fn)
	if needsMending(err) && p.failure == nil {
		if err = p.mend(err); err == nil {
			err = p.commit(fn)
		}
	}
	return err
}

// commit writes the log, then the database, and then the mark.
func (p *People) commit(fn func(*txn) error) error {
	if err := p.awaitLog(); err != nil {
		return err
	}
	db, logEnd, logged := p.db.Load(), p.log.end, false
	if err := p.untouched(db); err != nil {
		return err
	}
	t := &txn{db: db, tally: new(*p.tally.Load())}
	err := db.update(func(tx *bolt.Tx) error {
		t.tx = tx
		if !bytes.Equal(t.get(string(metaBucket), string(tallyKey)), t.tally.encode()) {
			return db.damaged("it has gone back to an earlier state")
		}
		if err := p.write(t, fn); err != nil {
			return err
		}
		t.tally.Format, t.tally.Change, t.tally.Keys = formatVersion, t.tally.Change+1, p.keys.Size()
		if err := tx.Bucket(metaBucket).Put(tallyKey, t.tally.encode()); err != nil {
			return err
		}
		logged = true
		return p.log.append(t.records, t.tally)
	})
	if logged {
		p.stamp, p.writeFailure = durable.StampOf(db.path), err
	}
	switch {
	case errors.Is(err, errUnchanged):
		return nil
	case err != nil && logged:
		// If this fails too, the log is written anew before the next change.
		if p.log.cut(logEnd) != nil {
			p.log = nil
		}
		return err
	case err != nil:
		return err
	}
	p.tally.Store(t.tally)
	p.writeMark()
	p.snapshotIfDue()
	p.tell(t.changed())
	return nil
}

var errUnchanged = errors.New("there is nothing to write")

func (p *People) write(t *txn, fn func(*txn) error) error {
	if err := fn(t); err != nil {
		return err
	}
	if len(t.records) == 0 {
		return errUnchanged
	}
	return p.noteGraves(t)
}

// awaitLog returns once there is a log to write to, or says why not.
func (p *People) awaitLog() error {
	if p.checkLog(); p.log == nil {
		p.awaitSnapshot()
	}
	switch {
	case p.failure != nil:
		return p.failure
	case p.log == nil:
		return fmt.Errorf("nothing can be changed while there is no %s: %w", logFile, p.snapshotFailure)
	}
	return nil
}

// checkLog has the log written anew if something else has changed it, or there is none.
func (p *People) checkLog() {
	if p.failure != nil {
		return
	}
	if p.log != nil && durable.StampOf(p.log.path) != p.log.stamp {
		p.loseLog("was changed by something else")
	}
	if p.log == nil {
		p.startSnapshot()
	}
}

func (p *People) loseLog(how string) {
	p.log = nil
	p.report("%s %s. It is written anew from %s, and nothing was lost.", logFile, how, peopleFile)
}

// hold locks, and returns an unlock that may be called twice.
func hold(mu *sync.Mutex) (unlock func()) {
	mu.Lock()
	return sync.OnceFunc(mu.Unlock)
}

// tell is called with committing held.
func (p *People) tell(c Changed) {
	if p.afterCommit != nil {
		p.afterCommit(c)
	}
}

// SetGuard has guard asked before every change of people, permits or the policy,
// other than Reembed. Its error refuses the change.
func (p *People) SetGuard(guard func() error) {
	p.writing.Lock()
	defer p.writing.Unlock()
	p.guard = guard
}

// mayChange is called with writing held.
func (p *People) mayChange() error {
	if p.guard == nil {
		return nil
	}
	return p.guard()
}
