package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// LostPermit stands in for a permit that may have been changed since its last known state. It gives nothing.
const LostPermit = `{"suspended":true,"lost":true}`

// loss is what a rebuilding has had to do without.
type loss struct {
	// lacking are the shards that miss something, and doubted those that may also hold something that was taken away.
	lacking, doubted [shardCount]bool

	// shared is set in a site, where a person in doubt is left out whole: what is
	// taken from them here would pass for an edit, and be taken at every door.
	shared bool

	missing             int
	suspended, faceless []string
	dropped             map[string]int
}

func (l *loss) lossy() bool { return l.lacking != [shardCount]bool{} }

// settle gives the new database its tally, after taking out whatever may have been revoked.
func (r *rebuilding) settle() error {
	for s := range shardCount {
		r.lacking[s] = r.lacks(s)
	}
	if !r.lossy() {
		r.tally = r.want
		return nil
	}
	// What is in memory is right, and would no longer be what the disk holds.
	if running := r.people.tally.Load() != nil; running && slices.Contains(r.lacking[cropShards:], true) {
		return errLossy
	}
	r.dropped, r.shared = map[string]int{}, errors.Is(r.each(personNotesBucket, "", func(_, _ []byte) error { return errEnough }), errEnough)
	for _, doubted := range r.recordsIn(&r.doubted) {
		if err := r.distrust(doubted); err != nil {
			return err
		}
	}
	for _, id := range r.people.keys.Live() {
		if id == Strangers {
			continue
		}
		if err := r.lookFor(id); err != nil {
			return err
		}
	}
	if r.want != nil {
		r.tally.Change, r.tally.Revisions = r.want.Change, r.want.Revisions
	}
	// It must pass for later than anything in the log, and no older copy for current.
	r.tally.Change, r.tally.Keys = r.tally.Change+2, r.people.keys.Size()
	for s := range shardCount {
		r.tally.Revisions[s]++
	}
	return nil
}

func (r *rebuilding) distrust(doubted record) error {
	key := string(doubted.key)
	switch {
	case doubted.bucket == cropsBucket:
		return nil // One is reached only through its template.
	case doubted.bucket == gravesBucket:
		return nil // An older one is still true.
	case doubted.bucket == peopleBucket && r.shared:
	case doubted.bucket == peopleBucket:
		person, err := r.people.decrypt(key, r.get(peopleBucket, key), new([]byte))
		if err != nil || len(person.Templates) == 0 {
			return nil //nolint:nilerr // they are erased, or have no face to lose.
		}
		person.Templates, r.faceless = nil, append(r.faceless, key)
		if err := r.deleteAll(cropsBucket, key); err != nil {
			return err
		}
		return r.people.put(&r.txn, &person, nil)
	case doubted.shard() == policyShard:
		r.dropped["the groups, rules and holidays"]++
	case doubted.bucket != permitsBucket:
		r.dropped[doubted.bucket]++
	}
	return r.take(doubted)
}

// lookFor suspends a person whose permit may be lost, and counts one who is.
func (r *rebuilding) lookFor(id string) error {
	aead, err := r.people.keys.Cipher(id)
	if err != nil {
		return nil //nolint:nilerr // without a key they are nobody
	}
	if r.get(peopleBucket, id) == nil {
		if r.lacking[record{bucket: peopleBucket, key: []byte(id)}.shard()] {
			r.missing++
		}
		return r.deletePerson(id)
	}
	permit := id + permitSuffix
	if r.get(permitsBucket, permit) != nil || !r.lacking[record{bucket: permitsBucket, key: []byte(permit)}.shard()] {
		return nil
	}
	if r.shared {
		r.missing++
		return r.delete(peopleBucket, id) // Their crops are of use when they come back.
	}
	r.suspended = append(r.suspended, id)
	return r.putSealed(permitsBucket, aead, permit, []byte(LostPermit))
}

// account tells what was done.
func (r *rebuilding) account() string {
	if r.lossy() {
		return r.old.cause() + ". " + r.losses()
	}
	return fmt.Sprintf("%s. It was restored from the snapshot and the changes in %s, and nothing was lost.", r.old.cause(), logFile)
}

func (l *loss) losses() string {
	told := []string{logFile + " was damaged too, or missing or older, so not everything could be restored."}
	tell := func(applies bool, format string, args ...any) {
		if applies {
			told = append(told, fmt.Sprintf(format, args...))
		}
	}
	tell(l.missing > 0 && !l.shared, "People who are missing, to enrol again: %d.", l.missing)
	tell(l.missing > 0 && l.shared, "People who are missing: %d.", l.missing)
	tell(l.faceless != nil, "People whose face must be enrolled again: %s.", some(l.faceless))
	tell(l.suspended != nil, "People who are suspended, and have lost their groups, doors, cards, PIN and consent: %s.", some(l.suspended))
	for _, kind := range slices.Sorted(maps.Keys(l.dropped)) {
		tell(true, "Records dropped from %s: %d.", kind, l.dropped[kind])
	}
	tell(l.lacking[policyShard] && !l.shared, "Enter the groups, rules and holidays again.")
	tell(l.shared, "People, rules and a lockdown come back from the site.")
	tell(slices.Contains(l.lacking[:cropShards], true), "Some pictures of enrolled faces are missing, which matters only in the console and on changing the model.")
	tell(slices.Contains(l.lacking[policyShard+1:], true), "Accounts, tokens, cameras and settings may be missing.")
	return strings.Join(append(told, "`lintel people list` shows who is left, and `lintel restore` brings back a backup."), " ")
}

// some lists ids, but not thousands.
func some(ids []string) string {
	const most = 20
	if len(ids) <= most {
		return strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(ids[:most], ", "), len(ids)-most)
}
