// Package updates is the daemon's part in an update: it watches the feed, and
// passes bundles to root's updater, which takes nothing on its word.
package updates

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"lintel/agent/refusal"
	"lintel/firmware/update"
	"lintel/secret"
)

const (
	checkEvery = 6 * time.Hour
	// retryAfter follows a failure, such as that of a boot ahead of the network.
	retryAfter = 10 * time.Minute
)

// Status is the state of updates.
type Status struct {
	Running update.Release `json:"running"`
	// Unavailable says why no bundle can be installed, if none can.
	Unavailable string `json:"unavailable,omitempty"`
	Busy        bool   `json:"busy"`
	// Percent is how much of the feed's bundle has arrived, while it does.
	Percent int             `json:"percent,omitempty"`
	Feed    Feed            `json:"feed"`
	Last    update.Progress `json:"last"`
}

// Feed is what was last learnt of it.
type Feed struct {
	Set     bool      `json:"set"`
	Checked time.Time `json:"checked,omitzero"`
	// Offers is a newer version, if it has one.
	Offers string `json:"offers,omitempty"`
	Fault  string `json:"fault,omitempty"`
}

// Options says where updates come from, and go.
type Options struct {
	Home    update.Home
	Running update.Release
	KeyFile string
	Feed    secret.Text
	Log     *slog.Logger
}

// Desk takes one bundle at a time.
type Desk struct {
	o       Options
	wanted  chan struct{}
	sending atomic.Bool
	percent atomic.Int64
	mu      sync.Mutex
	feed    Feed
}

// New returns a desk that has yet to ask the feed.
func New(o Options) *Desk {
	return &Desk{o: o, wanted: make(chan struct{}, 1), feed: Feed{Set: !o.Feed.IsZero() && o.Home.Dir != ""}}
}

// Run asks the feed now and then, and installs from it only when told to.
func (d *Desk) Run(ctx context.Context) error {
	for next := time.After(0); ; {
		select {
		case <-next:
			if next = time.After(checkEvery); d.Check(ctx) == nil && d.Feed().Fault != "" {
				next = time.After(retryAfter)
			}
		case <-d.wanted:
			d.note(ctx, d.fromFeed(ctx, func(b *update.Bundle) error {
				_, err := d.o.Home.Submit(ctx, &counter{b.Bytes(), b.Size, 0, &d.percent})
				return err
			}))
			d.percent.Store(0)
			d.sending.Store(false)
		case <-ctx.Done():
			return nil
		}
	}
}

// Status tells how things stand.
func (d *Desk) Status() Status {
	// In this order, so that no moment between the sending and the trial seems idle.
	s := Status{Running: d.o.Running, Busy: d.sending.Load(), Percent: int(d.percent.Load()), Feed: d.Feed(), Last: d.o.Home.Progress()}
	s.Busy = s.Busy || s.Last.UnderWay()
	if err := d.available(); err != nil {
		s.Unavailable = err.Error()
	}
	return s
}

// Feed tells what was last learnt of it.
func (d *Desk) Feed() Feed {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.feed
}

func (d *Desk) available() error {
	if d.o.Home.Dir == "" {
		return update.ErrNotInstalled
	}
	_, err := update.ReadKeys(d.o.KeyFile)
	return err
}

func (d *Desk) needFeed() error {
	if d.o.Feed.IsZero() {
		return refusal.Conflict.Errorf("there is no feed; set update.feed in the configuration")
	} else if d.o.Home.Dir == "" {
		return refusal.Conflict.Mark(update.ErrNotInstalled)
	}
	return nil
}

// Check reads the signed start of the feed's bundle. A fault of the feed is no error, but shows in Status.
func (d *Desk) Check(ctx context.Context) error {
	err := d.needFeed()
	if err == nil {
		d.note(ctx, d.fromFeed(ctx, func(*update.Bundle) error { return nil }))
	}
	return err
}

// Install has Run install what the feed offers.
func (d *Desk) Install() error {
	if err := d.needFeed(); err != nil {
		return err
	}
	if err := d.begin(); err != nil {
		return err
	}
	d.wanted <- struct{}{}
	return nil
}

// Upload returns once the bundle is on trial.
func (d *Desk) Upload(ctx context.Context, bundle io.Reader) (update.Progress, error) {
	if err := d.begin(); err != nil {
		return update.Progress{}, err
	}
	defer d.sending.Store(false)
	p, err := d.o.Home.Submit(ctx, bundle)
	if errors.As(err, new(update.Refusal)) {
		return p, refusal.Invalid.Mark(err)
	}
	return p, refusal.Unavailable.Mark(err)
}

func (d *Desk) begin() error {
	if err := d.available(); err != nil {
		return refusal.Conflict.Mark(err)
	}
	if d.o.Home.Progress().UnderWay() || !d.sending.CompareAndSwap(false, true) {
		return refusal.Conflict.Mark(update.ErrBusy)
	}
	return nil
}

// fromFeed notes what the feed offers, and lends use its bundle.
func (d *Desk) fromFeed(ctx context.Context, use func(*update.Bundle) error) error {
	keys, err := update.ReadKeys(d.o.KeyFile)
	if err != nil {
		return err
	}
	body, err := update.Fetch(ctx, d.o.Feed.Reveal())
	if err != nil {
		return err
	}
	defer body.Close()
	bundle, err := update.Open(body, keys)
	if err != nil {
		return err
	}
	d.mu.Lock()
	if d.feed.Offers = ""; bundle.Replaces(d.o.Running) == nil {
		d.feed.Offers = bundle.Version
	}
	d.mu.Unlock()
	if err := bundle.Fits(d.o.Running); err != nil {
		return err
	}
	return use(bundle)
}

func (d *Desk) note(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.feed.Checked, d.feed.Fault = time.Now().UTC(), ""; err != nil {
		d.feed.Fault = err.Error()
		d.o.Log.Warn("the update feed cannot be used", "error", err)
	}
}

// counter keeps the share of size that has been read.
type counter struct {
	io.Reader
	size, read int64
	percent    *atomic.Int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.read += int64(n)
	c.percent.Store(min(100, 100*c.read/cmp.Or(c.size, 1)))
	return n, err
}
