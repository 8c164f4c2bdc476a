package fleet

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"lintel/agent/fleet/seal"
	"lintel/agent/mqtt"
)

const (
	// auditRecords is what an audit aims to fetch. mosquitto drops what passes 1,000.
	auditRecords = 400
	maxWindow    = 32
	// firstAudit leaves time for what is on its way. It doubles while audits of a shard change nothing.
	firstAudit, slowestAudit = 200 * time.Millisecond, 30 * time.Second
)

// shard is how one shard stands in a session.
type shard struct {
	// sum is what the broker claims to hold. Anyone can write it, so it only prompts an audit.
	sum seal.Digest
	// due is when to see whether it needs an audit, or zero.
	due, audited time.Time
	pause        time.Duration
	// watched says that a manager stays subscribed to it.
	watched  bool
	unsummed bool
}

// audit compares some shards with what the broker retains of them, and mends both.
type audit struct {
	seen map[byte]map[slot]sighting
	// epoch must last, as what was seen may be signed by someone since expelled.
	epoch seal.Digest
}

// sighting is what the broker retains in a slot.
type sighting struct {
	// version is zero if that is no good copy.
	version seal.Digest
	// copy is nil if it is one that is held.
	copy *signedCopy
	// locked is a manager's copy whose key has not come yet.
	locked bool
}

func (c *session) look(at slot, m seal.Signed) sighting {
	bytes := seal.Sum(m)
	for _, e := range c.index.at(at) {
		if e.bytes == bytes && !c.index.orphan(e.signer) {
			return sighting{version: e.version}
		}
	}
	good, err := c.verify(at, m)
	if errors.Is(err, seal.ErrNoKey) {
		c.pulseSoon()
		return sighting{locked: true}
	} else if err != nil {
		return sighting{}
	}
	return sighting{version: good.digest, copy: &good}
}

// open is false for a shard in which a joining door could not tell an old record from a new one.
func (c *session) open(shard byte) bool { return !c.Joining || c.vouched[shard] }

func (c *session) receiveNews(name string, m seal.Signed) {
	if at, ok := parseSlot(name); ok && c.open(at[0]) {
		if seen := c.look(at, m); seen.copy != nil {
			c.came.add(*seen.copy)
		}
	}
}

func (c *session) receiveRetained(name string, m mqtt.Message) {
	at, ok := parseSlot(name)
	var seen sighting
	if ok {
		seen = c.look(at, m.Payload)
	}
	if seen == (sighting{}) && (!ok || len(c.index.at(at)) == 0) {
		// Enough litter would crowd the records out of the broker's queue.
		if len(m.Payload) > 0 && c.role().Manages() {
			c.link.Publish(m.Topic, nil, true)
		}
		return
	}
	if c.audit != nil && c.audit.seen[at[0]] != nil {
		c.audit.seen[at[0]][at] = seen
	} else if c.shards[at[0]].watched {
		if c.seen[at] = seen; seen.copy != nil {
			c.came.add(*seen.copy)
		}
	}
}

// settleNews stores what has come outside an audit. A manager overwrites whatever was old or forged.
func (c *session) settleNews() {
	changed, failed := c.settle(c.came)
	c.changed(changed)
	for at, seen := range c.seen {
		if held := c.index.at(at); len(held) > 0 && !slices.Contains(failed, held[0].id) {
			c.mend(held, seen)
		}
	}
	clear(c.came)
	clear(c.seen)
}

func (c *session) changed(ids []string) {
	for _, id := range ids {
		c.shards[c.slot(id)[0]].pause, c.lastChange = 0, time.Now()
		c.pulseSoon()
	}
}

// mend gives the broker what is held of a record, if it lacks that.
func (c *session) mend(held []entry, seen sighting) {
	if seen.locked || len(held) == 1 && held[0].version == seen.version {
		return
	}
	if copies := c.putBack(held[0].id, seen.version); len(held) > 1 {
		// A topic retains one copy, and a manager must see all to merge them.
		for _, m := range copies {
			c.link.Publish(c.topics.at(newsKind, held[0].slot), m, false)
		}
	}
}

// putBack has the broker retain a copy of a record unless it has one of their
// versions, and returns the copies that may be published.
func (c *session) putBack(id string, has seal.Digest) (copies []seal.Signed) {
	held, err := c.held(id)
	c.fail(err)
	held = slices.DeleteFunc(held, c.orphaned)
	for _, h := range held {
		// It may have been written while cut off, under a key that someone since expelled holds.
		if h.signed.Signer() == c.me.ID && !seal.InEpoch(h.signed.Body(), c.roster.Epoch) {
			if h, err = c.sign(h.Version); err != nil {
				c.fail(err)
				return nil
			}
		}
		copies = append(copies, h.signed)
	}
	if len(held) > 0 && !slices.ContainsFunc(held, func(h signedCopy) bool { return h.digest == has }) {
		c.retain(signedCopy{Version: held[0].Version, signed: copies[0]})
	}
	return copies
}

func (c *session) retain(one signedCopy) {
	at := c.slot(one.ID)
	if c.announce(); one.Erased {
		c.link.Publish(c.topics.at(attachmentKind, at), nil, true)
	}
	c.link.Publish(c.topics.at(recordKind, at), one.signed, true)
}

func (c *session) receiveSum(name string, sum []byte) {
	var shard [1]byte
	if parseHex(shard[:], name) {
		c.shards[shard[0]].sum = seal.Digest{}
		copy(c.shards[shard[0]].sum[:], sum)
		c.suspect(shard[0])
	}
}

func (c *session) publishSum(shard byte) {
	sum := c.index.sum(shard)
	c.link.Publish(c.topics.sum(shard), sum[:], true)
}

func (c *session) publishSums() {
	for i := range c.shards {
		if sh := &c.shards[i]; sh.unsummed && sh.watched {
			sh.unsummed = false
			c.publishSum(byte(i))
		}
	}
}

// suspect sets a time for the audit of a shard, if it needs one.
func (c *session) suspect(i byte) {
	sh, now := &c.shards[i], time.Now()
	if !c.ready || !sh.due.IsZero() || !c.needsAudit(i) {
		return
	}
	if now.Sub(sh.audited) > 2*slowestAudit {
		sh.pause = 0
	}
	wait := max(sh.pause, firstAudit)
	if sh.sum == (seal.Digest{}) && len(c.index.shards[i]) > 0 {
		wait += c.turn() // The broker has lost it, and one member is enough to refill it.
	}
	sh.due = now.Add(wait + rand.N(wait/2))
}

func (c *session) needsAudit(i byte) bool {
	if !c.open(i) {
		return len(c.managersSums(i, Manager, Founder)) > 0
	}
	return c.role().Manages() && !c.shards[i].watched || c.shards[i].sum != c.index.sum(i) || c.disputed(i)
}

// disputed reports whether a manager holds something else.
func (c *session) disputed(i byte) bool {
	return slices.ContainsFunc(c.managersSums(i, Manager, Founder), func(sum seal.Digest) bool { return sum != c.index.sum(i) })
}

func (c *session) watchesAll() bool {
	return !slices.ContainsFunc(c.shards[:], func(sh shard) bool { return !sh.watched })
}

// beginAudit fetches the shards that are due, and reports whether any others wait.
func (c *session) beginAudit(now time.Time) (waiting bool) {
	if c.audit != nil || c.busy() {
		return true
	}
	a := &audit{seen: map[byte]map[slot]sighting{}, epoch: c.roster.Epoch}
	for _, i := range rand.Perm(shards) {
		sh := &c.shards[i]
		if sh.due.IsZero() {
			continue
		}
		if now.Before(sh.due) || len(a.seen) == c.window {
			waiting = true
		} else if sh.due = (time.Time{}); c.needsAudit(byte(i)) {
			a.seen[byte(i)] = map[slot]sighting{}
			c.link.Subscribe(c.topics.shard(byte(i)))
		}
	}
	if len(a.seen) > 0 {
		c.audit = a
		c.afterReplay(c.endAudit)
	}
	return waiting
}

func (c *session) endAudit() {
	a, work, fetched := c.audit, arrivals{}, 0
	void := a.epoch != c.roster.Epoch
	c.audit = nil
	for i, seen := range a.seen {
		if fetched += len(seen); !c.role().Manages() {
			c.link.Unsubscribe(c.topics.shard(i))
		}
		if !void {
			c.weigh(i, seen, work)
		}
	}
	c.window = max(1, min(auditRecords*len(a.seen)/(fetched+1), 2*c.window, maxWindow))
	changed, failed := c.settle(work)
	for i, seen := range a.seen {
		sh := &c.shards[i]
		sh.audited, sh.pause = time.Now(), min(2*max(sh.pause, firstAudit), slowestAudit)
		if void || !c.open(i) {
			c.pulseSoon()
			c.suspect(i)
			continue
		}
		sh.watched = c.role().Manages()
		if !slices.ContainsFunc(failed, func(id string) bool { return c.slot(id)[0] == i }) {
			c.mendShard(i, seen)
		}
	}
	c.changed(changed)
	if c.Joining && !slices.Contains(c.vouched[:], false) {
		c.Joining = false
		c.News()
		c.review()
		c.save()
		c.pulseSoon()
	}
}

// weigh adds to work what may be taken of a shard. A joining door takes it, and
// an orphan goes, only if the broker has just what a manager, or the founder, holds.
func (c *session) weigh(i byte, seen map[slot]sighting, work arrivals) {
	var good []entry
	for at, s := range seen {
		if s.version != (seal.Digest{}) {
			good = append(good, entry{slot: at, version: s.version, signer: c.roster.Founder})
		}
	}
	slices.SortFunc(good, entry.compare)
	sum := c.index.sumOf(good)
	if slices.Contains(c.managersSums(i, Manager, Founder), sum) {
		c.vouched[i] = true
	}
	if !c.open(i) {
		if c.shards[i].sum != sum && c.shards[i].pause > 0 {
			c.link.Publish(c.topics.sum(i), sum[:], true) // For those who hold more.
		}
		return
	}
	if slices.Contains(c.managersSums(i, Founder), sum) {
		for _, e := range c.index.shards[i] {
			if c.index.orphan(e.signer) {
				work[e.id] = arrival{overrule: true}
			}
		}
	}
	for _, s := range seen {
		if s.copy != nil {
			work.add(*s.copy)
		}
	}
}

// mendShard puts back what the broker lacks, and says what it now holds. Whoever holds more will differ, and do likewise.
func (c *session) mendShard(i byte, seen map[slot]sighting) {
	for e := range c.index.records(i) {
		c.mend(c.index.at(e.slot), seen[e.slot])
	}
	for _, s := range seen {
		if s.locked {
			return
		}
	}
	if c.shards[i].sum != c.index.sum(i) || c.disputed(i) {
		c.publishSum(i)
	}
}
