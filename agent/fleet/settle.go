package fleet

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"lintel/agent/fleet/record"
)

// batch is how many records are stored at once, while local edits wait.
const batch = 256

var errErasedHere = errors.New("someone who is erased here is still enrolled in the site; remove them at a manager")

// arrival is what has come for one record. With nothing, only local edits are looked for.
type arrival struct {
	copies []signedCopy
	// overrule says that the founder has vouched for these, and so for no orphan.
	overrule bool
}

// arrivals are by id.
type arrivals map[string]arrival

func (a arrivals) add(c signedCopy) {
	a[c.ID] = arrival{append(a[c.ID].copies, c), a[c.ID].overrule}
}

// outcome is a change, and what follows once it is stored.
type outcome struct {
	Change
	copies  []signedCopy
	erasure uint32
	// written says that this manager made the copy, and urgent that it must be published even if it is not stored.
	written, urgent bool
}

// settle merges what has come with what is held and with local edits, and
// stores it. It returns the ids that changed, and those that it failed on.
func (s *site) settle(work arrivals) (changed, failed []string) {
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(work)), batch) {
		var outcomes []outcome
		s.Local.Lock()
		for _, id := range ids {
			if o, err := s.decide(id, work[id]); err != nil {
				s.fail(err)
				failed = append(failed, id)
			} else if o != nil {
				outcomes = append(outcomes, *o)
			}
		}
		whole := len(outcomes) > 1 && s.store(outcomes...) == nil
		for _, o := range outcomes {
			// One at a time, a record that cannot be stored holds up no other.
			if whole || s.store(o) == nil {
				changed = append(changed, o.ID)
				delete(s.unstored, o.ID)
			} else if failed = append(failed, o.ID); o.urgent {
				s.noteUnstored(merged(o.ID, o.copies))
			}
		}
		s.Local.Unlock()
	}
	if s.role().Manages() {
		s.failed.push(failed...)
	}
	return changed, failed
}

// decide returns nil if nothing changes.
func (s *site) decide(id string, came arrival) (*outcome, error) {
	held, err := s.held(id)
	if err != nil {
		return nil, err
	}
	last := merged(id, held)
	local, err := s.Local.Read(id, last.Facts())
	if err != nil {
		return nil, err
	}
	o := &outcome{copies: held}
	if v, edited := s.edit(last, local); edited {
		o.urgent = s.urgent(last, v)
		if err := s.write(o, v); err != nil {
			return nil, err
		}
	}
	if came.overrule {
		o.copies = slices.DeleteFunc(slices.Clone(o.copies), s.orphaned)
	}
	for _, c := range came.copies {
		o.copies = s.adding(o.copies, c)
	}
	v := merged(id, o.copies)
	// Only the founder may put its name to what an expelled manager wrote.
	if orphans := slices.ContainsFunc(o.copies, s.orphaned); orphans && s.role() == Founder || !orphans && len(o.copies) > 1 && s.role().Manages() {
		if err := s.write(o, v); err != nil {
			return nil, err
		}
	}
	if local.Erased && !last.Erased && !v.Erased {
		return nil, errErasedHere
	}
	o.Record = Record{ID: id, Facts: v.Facts(), Erased: v.Erased}
	o.Same = local.Erased == v.Erased && local.Facts.Equal(o.Facts)
	at := s.index.at(s.slot(id))
	if len(at) == len(held) && (o.Same || len(held) == 0) && slices.EqualFunc(held, o.copies, func(a, b signedCopy) bool { return bytes.Equal(a.signed, b.signed) }) {
		return nil, nil
	}
	if last.Erased && v.Erased && len(at) > 0 {
		o.erasure = at[0].erasure
	} else if v.Erased {
		s.erasures++
		o.erasure = s.erasures
	}
	o.Kept = encodeKept(o.erasure, o.copies)
	return o, nil
}

// edit returns the version that a manager's local edits make. A record that has
// lost all its facts without an erasure is damage, and no edit.
func (s *site) edit(last record.Version, local Record) (record.Version, bool) {
	switch {
	case !s.role().Manages():
	case local.Erased:
		return record.Version{ID: last.ID, Erased: true}, !last.Erased
	case len(local.Facts) > 0:
		return last.Edit(s.actor, local.Facts)
	}
	return last, false
}

func (s *site) write(o *outcome, v record.Version) error {
	c, err := s.sign(v)
	o.copies, o.written = []signedCopy{c}, true
	return err
}

func (s *site) store(outcomes ...outcome) error {
	changes := make([]Change, len(outcomes))
	for i, o := range outcomes {
		changes[i] = o.Change
	}
	if err := s.Local.Apply(changes); err != nil {
		s.fail(fmt.Errorf("store the site's records: %w", err))
		return err
	}
	// Doors will fetch every shard, which is worth it only if the import is a good part of them.
	importing := len(s.imported) > 0 || len(s.unread) > max(batch, s.index.size()/4)
	for _, o := range outcomes {
		at := s.slot(o.ID)
		isNew := len(s.index.at(at)) == 0
		s.note(o.ID, at, o.erasure, o.copies)
		switch {
		case o.written && isNew && importing && !o.Erased:
			s.imported.push(o.ID)
		case o.written:
			s.unsent.push(o.ID)
		case o.Erased && s.role().Manages():
			// Its own attachment may have crossed the erasure.
			s.unshared[o.ID] = true
		}
	}
	return nil
}

// readEdits settles the newest of the records that may have been edited here.
func (s *site) readEdits() (changed []string) {
	work := arrivals{}
	for _, id := range s.unread.pop(batch) {
		work[id] = arrival{}
	}
	changed, _ = s.settle(work)
	return changed
}
