package store

import bolt "go.etcd.io/bbolt"

// view reads people.db. fn must not start another transaction. If it meets
// damage it is run again once that is mended, so it must bear repeating.
func (p *People) view(fn func(*txn) error) error {
	return p.db.view(func(tx *bolt.Tx) error { return fn(&txn{db: p.db, tx: tx}) })
}

// update stores all that fn writes, or nothing. fn is as for view.
func (p *People) update(fn func(*txn) error) error {
	if snapshotIn(p.dir) != "" {
		return ErrFrozen
	}
	return p.convert(fn)
}

// convert is update for what an update that goes back may undo.
func (p *People) convert(fn func(*txn) error) error {
	p.committing.Lock()
	defer p.committing.Unlock()
	t := &txn{db: p.db}
	err := p.db.update(func(tx *bolt.Tx) error {
		t.tx = tx
		if err := fn(t); err != nil {
			return err
		}
		if p.beforeCommit != nil {
			if err := p.beforeCommit(t); err != nil {
				return err
			}
		}
		return tx.Bucket(metaBucket).Put(keyCountKey, number(p.keys.size()))
	})
	if err == nil {
		p.tell(t.changed())
	}
	return err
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

// watch has before called at the end of each transaction that writes, where it
// may write more, and after called once that is on the disk. Either may be nil.
// Neither may start a transaction.
func (p *People) watch(before func(*txn) error, after func(Changed)) {
	p.committing.Lock()
	defer p.committing.Unlock()
	p.beforeCommit, p.afterCommit = before, after
}
