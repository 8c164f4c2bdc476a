package site

import (
	"cmp"
	"context"
	"sync"
	"time"

	"lintel/agent/fleet"
	"lintel/agent/health"
	"lintel/agent/refusal"
	"lintel/agent/replica"
	"lintel/agent/retention"
	"lintel/face"
)

// Daemon is what a member needs of one.
type Daemon struct {
	Dial func(context.Context) (fleet.Link, error)
	// Model is the fingerprint of the weights that Embed uses.
	Model string
	Embed func(context.Context, face.Image) (face.Embedding, error)
	// RecheckDoors has them heed Held.
	RecheckDoors func()
	SetPlace     func(retention.Place)
	Reporter     func(health.Part) func(error)
}

// Start returns what keeps in step until its ctx ends, which the caller must run.
func (m *Member) Start(d Daemon) func(context.Context) error {
	m.daemon.Store(&d)
	return func(ctx context.Context) error {
		defer m.daemon.Store(nil)
		defer m.receipts.flush()
		var workers sync.WaitGroup
		defer workers.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		m.mend()
		workers.Go(func() { m.watch(ctx, d) })
		workers.Go(func() { m.fetchCrops(ctx, d) })
		return m.node.Run(ctx)
	}
}

// mend has the node put back, from its own copies, what a repair of the store has left out.
func (m *Member) mend() {
	if m.Role() == "" {
		return
	}
	missing, err := m.replica.Missing()
	if err != nil {
		m.Log.Warn("cannot tell whether any of the site's people are missing here", "error", err)
	}
	m.node.Changed(missing...)
}

var errNoDaemon = refusal.Unavailable.Errorf("the daemon is not running, and only it speaks to the broker; start it with `lintel serve`")

func (m *Member) needDaemon() error {
	if m.daemon.Load() == nil {
		return errNoDaemon
	}
	return nil
}

func (m *Member) dial(ctx context.Context) (fleet.Link, error) {
	if d := m.daemon.Load(); d != nil {
		return d.Dial(ctx)
	}
	return nil, errNoDaemon
}

func (m *Member) recheckDoors() {
	if d := m.daemon.Load(); d != nil {
		d.RecheckDoors()
	}
}

func (m *Member) fetchCrops(ctx context.Context, d Daemon) {
	report := d.Reporter(health.Part{Name: "site_crops"})
	source := replica.CropSource{Fetch: m.node.Fetch, WantsAll: func() bool { return m.Role().Manages() }, Model: d.Model, Embed: d.Embed}
	m.replica.FetchCrops(ctx, source, func(err error) {
		if m.Role() == "" {
			err = nil
		}
		report(err)
	})
}

func (m *Member) stir() {
	select {
	case m.stirred <- struct{}{}:
	default:
	}
}

// watch follows the node.
func (m *Member) watch(ctx context.Context, d Daemon) {
	own, clash := d.Reporter(health.Part{Name: "site"}), d.Reporter(health.Part{Name: "site_clash"})
	var was fleet.Status
	var since time.Time
	clashing, news := false, int64(-1)
	for second := time.Tick(time.Second); ; {
		m.receipts.flush()
		s := m.refresh()
		if s.Role != was.Role || s.Connected != was.Connected {
			m.replica.Wake()
		}
		if s.Site != was.Site || len(s.Members) > len(was.Members) {
			since = time.Now()
		}
		if latest := m.news.Load(); latest != news || clashing || s.Role != was.Role {
			clashing, news = s.Role.Manages() && len(m.clashes()) > 0, latest
		}
		if clashing || s.Role.Manages() && twinDevices(s) != nil {
			clash(errClash)
		} else {
			clash(nil)
		}
		own(cmp.Or(m.heedRole(), ownFault(s), m.rememberDoors(s), staleFault(s, time.Since(since))))
		d.SetPlace(placeOf(s))
		was = s
		select {
		case <-second:
		case <-m.stirred:
		case <-ctx.Done():
			return
		}
	}
}

// refresh follows the members, unless the device is entering or leaving, which does so itself.
func (m *Member) refresh() fleet.Status {
	if !m.moving.TryLock() {
		return m.node.Status()
	}
	defer m.moving.Unlock()
	s := m.node.Status()
	m.follow(s)
	return s
}

// Place is what this device is to retention.
func (m *Member) Place() retention.Place { return placeOf(m.node.Status()) }

// placeOf lets a manager erase people only while it knows what the other managers
// do, or it might erase someone who has renewed their consent with one of them.
func placeOf(s fleet.Status) retention.Place {
	if s.Role == "" {
		return retention.Alone
	}
	for _, member := range s.Members {
		if member.ID != s.ID && member.Role.Manages() && !member.Current {
			return retention.Door
		}
	}
	if !s.Role.Manages() || !s.Connected {
		return retention.Door
	}
	return retention.Manager
}
