// Package mqtt is the daemon's one connection to a broker. It publishes the
// journal's events, and carries others' subscriptions, state and commands.
package mqtt

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	paho "github.com/eclipse/paho.mqtt.golang"

	"lintel/agent/journal"
)

const (
	// window is how many events of one reader may await the broker's answer.
	window = 32
	// backlogPace keeps a long backlog from filling the broker's queues, where
	// it would be dropped or hold up a fresh match.
	backlogPace = 2 * time.Millisecond
	// minAckTime is what the broker is given for an event that is about to expire.
	minAckTime = time.Second
	// stopGrace is how long a stop waits for the last events and the status.
	stopGrace = 2 * time.Second

	firstRetry, slowestRetry = 100 * time.Millisecond, 2 * time.Second
	// After unsteadyAfter sessions in a row that were shorter than steadyTime,
	// connecting no longer ends the fault; staying connected does.
	steadyTime    = 10 * time.Second
	unsteadyAfter = 3
)

// Publisher delivers every event of a log at least once.
type Publisher struct {
	to       endpoint
	device   string
	events   *journal.Log
	log      *slog.Logger
	onHealth func(error)
	session  atomic.Pointer[connection] // nil until the broker has the online status
	inbox    inbox
	shelf    shelf
	fault    string // the last one reported
}

// NewPublisher checks the options. It does not connect.
func NewPublisher(o Options, events *journal.Log) (*Publisher, error) {
	to, err := o.endpoint()
	if err != nil {
		return nil, err
	}
	return &Publisher{
		to: to, device: o.Device, events: events, log: cmp.Or(o.Log, slog.Default()), onHealth: o.OnHealth,
		inbox: inbox{changed: make(signal, 1), queues: map[chan Message]string{}},
		shelf: shelf{changed: make(signal, 1), payloads: map[string][]byte{}, unsent: map[string]bool{}},
	}, nil
}

// Connected reports whether the broker has taken this session's online status.
func (p *Publisher) Connected() bool { return p.session.Load() != nil }

// Run connects, and reconnects, until ctx ends. No fault of the broker ends it.
func (p *Publisher) Run(ctx context.Context) error {
	retry := backoff.NewExponentialBackOff()
	retry.InitialInterval, retry.MaxInterval = firstRetry, slowestRetry
	for brief := 0; ctx.Err() == nil; {
		c, err := connect(ctx, p.to, p.device)
		if err != nil {
			brief = 0
		} else {
			began := time.Now()
			p.serve(ctx, c, brief >= unsteadyAfter)
			if brief++; time.Since(began) >= steadyTime {
				brief = 1
			}
			if err = errUnsteady; brief < unsteadyAfter {
				err = errLost
				retry.Reset()
			}
		}
		if ctx.Err() == nil {
			p.report(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(retry.NextBackOff()):
		}
	}
	// The log may have stopped first. It reports its own failures.
	_ = p.events.Flush()
	return nil
}

// serve publishes over one connection, until that is lost or ctx ends.
func (p *Publisher) serve(ctx context.Context, c *connection, unsteady bool) {
	defer c.close()
	sending, stopSending := context.WithCancel(c.alive)
	defer stopSending()
	var workers sync.WaitGroup
	defer workers.Wait()
	defer c.abortAfter(ctx, stopGrace)()

	// Whoever sees the device online finds it listening, and its state current.
	refusal := p.inbox.renew(c)
	p.Resend()
	p.shelf.send(c)
	if !c.setStatus(p.device, Online) {
		return
	}
	p.session.Store(c)
	defer p.session.Store(nil)
	p.log.Debug("connected to the MQTT broker", "broker", p.to.url.Host)

	backlog, live := p.events.Undelivered()
	workers.Go(func() { p.deliver(sending, c, live, func() bool { return c.alive.Err() == nil }) })
	workers.Go(func() {
		pace := time.NewTicker(backlogPace)
		defer pace.Stop()
		p.deliver(sending, c, backlog, func() bool { <-pace.C; return sending.Err() == nil })
	})

	var trial time.Duration
	if unsteady {
		trial = steadyTime
	}
	for recovered := time.After(trial); ; {
		select {
		case <-recovered:
			recovered = nil
			p.report(refusal)
		case <-p.inbox.changed:
			if refusal = p.inbox.renew(c); recovered == nil && c.alive.Err() == nil {
				p.report(refusal)
			}
		case <-p.shelf.changed:
			p.shelf.send(c)
		case <-c.alive.Done():
			p.log.Debug("lost the MQTT broker", "error", context.Cause(c.alive))
			return
		case <-ctx.Done():
			stopSending()
			workers.Wait()
			p.shelf.send(c)
			c.setStatus(p.device, Offline)
			return
		}
	}
}

// deliver publishes a reader's events for as long as proceed allows, and waits
// for the broker's answers.
func (p *Publisher) deliver(ctx context.Context, c *connection, from *journal.Reader, proceed func() bool) {
	var answers sync.WaitGroup
	defer answers.Wait()
	for inFlight := make(chan struct{}, window); proceed(); {
		inFlight <- struct{}{}
		item, err := from.Next(ctx)
		if err != nil {
			return // the backlog is done, or ctx is
		}
		token, deadline, err := p.publish(c, item)
		if err != nil {
			c.abort(err)
			return
		}
		answers.Go(func() {
			if c.await(token, deadline) {
				p.events.Delivered(item)
			}
			<-inFlight
		})
	}
}

// publish sends one event, and says by when the broker must have taken it. A
// live one that is stuck on the way must not arrive after its time.
func (p *Publisher) publish(c *connection, item journal.Item) (token paho.Token, deadline time.Time, err error) {
	payload, err := json.Marshal(item.Event)
	if err != nil {
		return nil, deadline, err
	}
	topic, patience := BacklogTopic(p.device), ackTimeout
	if left := item.TimeLeft(); left > 0 {
		topic, patience = Topic(p.device, item.Type), max(left, minAckTime)
	}
	deadline = time.Now().Add(patience)
	return c.client.Publish(topic, 1, false, payload), deadline, nil
}

// report passes on a change of health.
func (p *Publisher) report(cause error) {
	var fault error
	words := ""
	if cause != nil {
		fault = explain(p.to, cause)
		words = fault.Error()
	}
	if words == p.fault {
		return
	}
	p.fault = words
	p.log.Debug("the MQTT broker's health changed", "cause", cause)
	switch {
	case p.onHealth != nil:
		p.onHealth(fault)
	case fault != nil:
		p.log.Warn(words)
	}
}
