package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"lintel/agent/fleet/roster"
	"lintel/agent/fleet/seal"
	"lintel/agent/mqtt"
)

const (
	// tick is the pace of work that is under way.
	tick                     = 50 * time.Millisecond
	firstRetry, slowestRetry = 100 * time.Millisecond, 2 * time.Second
)

// Node is this device's part in a site. It is safe for concurrent use.
type Node struct {
	options Options
	role    atomic.Pointer[Role]
	wake    chan struct{}

	// told is what Changed and Share have said. Its lock is never held for long.
	told struct {
		sync.Mutex
		changed, shared []string
	}

	mu sync.Mutex
	// site is nil outside one, and session while there is no connection to it.
	site    *site
	session *session
	// offline is why there is none.
	offline error
	joining bool
}

// Over dials the broker of o, in a session apart from that of the events.
func Over(o mqtt.Options) func(context.Context) (Link, error) {
	// A device that is about to be told that its name is taken must not throw its namesake off.
	session := "fleet-" + rand.Text()[:8]
	return func(ctx context.Context) (Link, error) {
		link, err := mqtt.DialLink(ctx, o, session)
		if err != nil {
			return nil, err
		}
		return link, nil
	}
}

// Open reads the node's state. Run reads the records, and connects.
func Open(o Options) (*Node, error) {
	o.Log = cmp.Or(o.Log, slog.Default())
	if o.News == nil {
		o.News = func() {}
	}
	n := &Node{options: o, wake: make(chan struct{}, 1)}
	defer n.lock()()
	data, err := o.Local.State()
	if err != nil || len(data) == 0 {
		return n, err
	}
	var st state
	if err := json.Unmarshal(data, &st); err != nil {
		return nil, fmt.Errorf("read the site's members and keys: %w", err)
	}
	n.site = newSite(&n.options, st)
	return n, nil
}

// lock returns what unlocks.
func (n *Node) lock() (unlock func()) {
	n.mu.Lock()
	return func() {
		var role Role
		if n.site != nil {
			role = n.site.role()
		}
		n.role.Store(&role)
		n.mu.Unlock()
	}
}

func (n *Node) rouse() {
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

// Role is empty outside a site. It never waits.
func (n *Node) Role() Role { return *n.role.Load() }

// Changed says that records were edited, erased or lost here. It never waits.
func (n *Node) Changed(ids ...string) { n.tell(&n.told.changed, ids...) }

// Share puts a record's attachment on the broker. It never waits.
func (n *Node) Share(id string) {
	if n.Role().Manages() {
		n.tell(&n.told.shared, id)
	}
}

func (n *Node) tell(list *[]string, ids ...string) {
	if n.Role() != "" {
		n.told.Lock()
		*list = append(*list, ids...)
		n.told.Unlock()
		n.rouse()
	}
}

// Run keeps in step until ctx ends. It connects only while in a site.
func (n *Node) Run(ctx context.Context) error {
	retry := backoff.NewExponentialBackOff()
	retry.InitialInterval, retry.MaxInterval = firstRetry, slowestRetry
	for ctx.Err() == nil {
		n.mu.Lock()
		s := n.site
		in := s != nil && s.load() && s.role() != Expelled
		n.mu.Unlock()
		if !in {
			select {
			case <-n.wake:
			case <-time.After(beat):
			case <-ctx.Done():
			}
			continue
		}
		began := time.Now()
		if n.serve(ctx, s, retry.NextBackOff()); time.Since(began) > beat {
			retry.Reset()
		}
	}
	return nil
}

// serve dials after a pause, and works until the session ends. Local edits are read meanwhile.
func (n *Node) serve(ctx context.Context, s *site, pause time.Duration) {
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer cancel()
	workers.Go(func() {
		defer cancel()
		if sleep(ctx, pause) {
			n.listen(ctx, s, &workers)
		}
	})
	for timer := time.NewTimer(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		case <-n.wake:
		}
		rest, ok := n.step(s)
		if !ok {
			return
		}
		timer.Reset(rest)
	}
}

// listen holds one session, and hands it what comes.
func (n *Node) listen(ctx context.Context, s *site, workers *sync.WaitGroup) {
	link, err := n.options.Dial(ctx)
	unlock := n.lock()
	if n.offline = err; err != nil || n.site != s {
		unlock()
		if err == nil {
			link.Close()
		}
		return
	}
	c := newSession(s, link)
	c.spawn = func(work func(context.Context) func()) {
		workers.Go(func() {
			finish := work(ctx)
			defer n.lock()()
			finish()
		})
	}
	n.session = c
	unlock()
	defer link.Close()
	defer func() {
		defer n.lock()()
		n.session, n.offline = nil, errLost
	}()
	for {
		select {
		case m := <-link.Messages():
			unlock := n.lock()
			if n.site == s {
				c.receiveFrom(m)
			}
			unlock()
			n.rouse()
		case <-link.Lost():
			return
		case <-ctx.Done():
			return
		}
	}
}

// step does what is due, and says how long to rest. It is false once this is no member of s.
func (n *Node) step(s *site) (rest time.Duration, ok bool) {
	defer n.lock()()
	if n.site != s || s.role() == Expelled {
		return 0, false
	}
	n.readEdits()
	if rest = beat; n.session != nil {
		rest = n.session.step()
	}
	if len(s.unread) > 0 {
		rest = time.Millisecond
	}
	return rest, true
}

func (n *Node) readEdits() {
	n.told.Lock()
	n.site.unread.push(n.told.changed...)
	for _, id := range n.told.shared {
		n.site.unshared[id] = true
	}
	n.told.changed, n.told.shared = nil, nil
	n.told.Unlock()
	if changed := n.site.readEdits(); n.session != nil {
		n.session.changed(changed)
	}
}

// Found makes a site of this device and all that it holds.
func (n *Node) Found() error {
	defer n.rouse()
	defer n.lock()()
	if n.site != nil || n.joining {
		return ErrInSite
	}
	if err := mqtt.ValidateDevice(n.options.Name); err != nil {
		return err
	}
	seed := seal.NewKey()
	s := newSite(&n.options, state{Seed: seed, charter: charter{Secret: seal.NewKey(), Founder: seal.NewIdentity(seed).Public}})
	if err := s.enact(s.roster.With(s.me, roster.Admit, s.named(s.me.Public, s.Name))); err != nil {
		return err
	}
	n.site = s
	return nil
}

// Leave forgets the site, and leaves the records as they are. The caller drops what is Kept.
func (n *Node) Leave() error {
	defer n.rouse()
	defer n.lock()()
	if n.site == nil {
		return ErrNoSite
	}
	if err := n.options.Local.SetState(nil); err != nil {
		return err
	}
	n.site, n.session = nil, nil
	return nil
}

// Promote makes a door a manager.
func (n *Node) Promote(id string) error {
	return n.manage(func(s *site) error {
		m := s.roster.Member(id)
		switch {
		case s.role() != Founder:
			return ErrNotFounder
		case m.Role == Expelled:
			return ErrNoMember
		case m.Role.Manages():
			return nil
		}
		return s.enact(s.roster.With(s.me, roster.Promote, m))
	})
}

// Expel shuts a member out. The doors that it invited go too, but for those to keep.
func (n *Node) Expel(id string, keep ...string) error {
	return n.manage(func(s *site) error {
		m := s.roster.Member(id)
		switch {
		case m.Role == Expelled:
			return ErrNoMember
		case m.Role == Founder:
			return errors.New("the device that founded the site cannot be expelled; if it was stolen, found a new site")
		case m.Role == Manager && s.role() != Founder:
			return ErrNotFounder
		case m.Role == Manager && (n.session == nil || !n.session.watchesAll()):
			// Whatever it wrote that has not come here would be undone.
			return ErrOffline
		}
		return s.enact(s.roster.Without(s.me, id, keep))
	})
}

// manage does what only a manager may.
func (n *Node) manage(do func(*site) error) error {
	defer n.rouse()
	defer n.lock()()
	if n.site == nil {
		return ErrNoSite
	}
	if !n.site.role().Manages() {
		return ErrNotManager
	}
	return do(n.site)
}

// enact makes a roster of this manager's count, once it is stored.
func (s *site) enact(r *roster.Roster, err error) error {
	if err == nil {
		err = s.saveWith(r)
	}
	if err == nil {
		s.setRoster(r)
	}
	return err
}

// sleep is false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
