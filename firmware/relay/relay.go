// Package relay works a lock through a Shelly, ESPHome or Tasmota relay on the
// network. Every unlock starts the relay's own timer, so the door locks again
// even if Lintel or the network has gone.
package relay

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"
)

const (
	// patience is how long a command may take. An unlock's runs from when it was ordered.
	patience = 1500 * time.Millisecond
	// leastTime is too little to send a command in: it might act, with no time to say so.
	leastTime = 500 * time.Millisecond
	// lease is the longest that the relay's timer is set for. It outlasts a lost renewal.
	lease      = 15 * time.Second
	renewEvery = 5 * time.Second
	retryEvery = time.Second
	pingEvery  = 30 * time.Second
	// settling lets the broker connect before a lock that fails is called a fault.
	settling = 3 * time.Second
)

var errSilent = errors.New("it did not answer in time; check its power and its network")

// Outcome is how a command fared.
type Outcome struct {
	// Unlock tells an unlock, or a renewal of one, from a lock or a check that the relay is there.
	Unlock bool
	// Err is nil if the relay confirmed it.
	Err error
}

type link interface {
	fmt.Stringer
	// listen takes in replies until ctx ends, if they do not come by themselves.
	listen(ctx context.Context)
	deliver(ctx context.Context, c command) error
}

// order is what the door wants. The zero order is to be locked.
type order struct {
	hold bool
	// A timed unlock ends at until. It is dropped if not delivered by due.
	due, until time.Time
}

// Relay is one relay. Its orders never block, and each replaces the last.
type Relay struct {
	link   link
	mu     sync.Mutex
	orders chan order
}

// New prepares a relay, which does nothing until it runs. Only a relay with a topic needs the broker.
func New(s Settings, broker Broker) (*Relay, error) {
	if key, err := s.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	if !s.UsesMQTT() {
		l, err := newOverHTTP(s)
		return newRelay(l), err
	}
	return newRelay(&overMQTT{s, broker, make(chan []byte, 16)}), nil
}

func newRelay(l link) *Relay { return &Relay{link: l, orders: make(chan order, 1)} }

// Unlock unlocks for d from now, at once or not at all.
func (r *Relay) Unlock(d time.Duration) {
	now := time.Now()
	r.give(order{due: now.Add(min(d, patience)), until: now.Add(d)})
}

// Hold unlocks until the next order. Unlike Unlock, it is tried again after a failure.
func (r *Relay) Hold() { r.give(order{hold: true}) }

// Lock locks, and is tried again until the relay confirms it.
func (r *Relay) Lock() { r.give(order{}) }

func (r *Relay) give(o order) {
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case <-r.orders:
	default:
	}
	r.orders <- o
}

// Run carries out orders until ctx ends, and reports each command that it sends.
// It begins by locking, unless an order waits, and ends by locking.
func (r *Relay) Run(ctx context.Context, report func(Outcome)) {
	lasting, stop := context.WithCancel(context.WithoutCancel(ctx))
	var listening sync.WaitGroup
	defer listening.Wait()
	defer stop()
	listening.Go(func() { r.link.listen(lasting) })

	d := driver{link: r.link, report: report, started: time.Now()}
	for wait := time.Duration(0); ; wait = d.step(lasting) {
		if len(r.orders) > 0 {
			wait = pingEvery
		}
		select {
		case d.want = <-r.orders:
			d.locked = false
		case <-time.After(wait):
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			break
		}
	}
	if d.want = (order{}); !d.locked {
		d.step(lasting)
	}
}

// driver brings the relay into line with the latest order.
type driver struct {
	link    link
	report  func(Outcome)
	started time.Time
	want    order
	// locked is set once the relay has confirmed a lock, and has not been missed since.
	locked bool
}

// step sends one command, and returns how long it is until the next.
func (d *driver) step(ctx context.Context) time.Duration {
	left := time.Until(d.want.until)
	switch {
	case d.want.hold:
		if d.send(ctx, seconds(lease)) != nil {
			return retryEvery
		}
		return renewEvery
	case left > 0 || !d.want.due.IsZero():
		err := d.send(ctx, max(1, seconds(min(left, lease))))
		d.want.due = time.Time{}
		if err != nil {
			// It may have arrived with only its answer lost, so a lock follows.
			d.want = order{}
			return 0
		} else if left > lease {
			return renewEvery
		}
		return time.Until(d.want.until)
	}
	// The relay's timer is not enough: one that loses power while on may come back on, with none.
	c := lock
	if d.locked {
		c = ping
	}
	if d.locked = d.send(ctx, c) == nil; !d.locked {
		return retryEvery
	}
	return pingEvery
}

func (d *driver) send(ctx context.Context, c command) error {
	due := d.want.due
	if due.IsZero() {
		due = time.Now().Add(patience)
	}
	ctx, cancel := context.WithDeadline(ctx, due)
	defer cancel()
	err := errSilent
	if time.Until(due) > leastTime {
		err = d.link.deliver(ctx, c)
	}
	switch {
	case err == nil:
		d.report(Outcome{Unlock: c > lock})
	case c > lock:
		d.report(Outcome{Unlock: true, Err: fmt.Errorf("an unlock was dropped: %v: %w", d.link, err)})
	case time.Since(d.started) >= settling:
		d.report(Outcome{Err: fmt.Errorf("%v: %w", d.link, err)})
	}
	return err
}

func seconds(d time.Duration) command { return command(math.Ceil(d.Seconds())) }
