//go:build soak

package soak

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"time"
)

// An act is one thing that happens to the site. It counts if it returns nil,
// and leaves the site sound, also when ctx ends early.
type act struct {
	name string
	do   func(ctx context.Context, dice *rand.Rand) error
}

// An actor does its acts one at a time, all of them in each shuffled turn.
type actor struct {
	acts []act
	// pause is the longest wait between two acts, and pace about how often one should succeed.
	pause, pace time.Duration
	// early actors leave halfway through the run.
	early bool

	dice *rand.Rand
	turn []int
}

func (a *actor) play(ctx context.Context, storm time.Duration, counts *tally) {
	for wait(ctx, between(a.dice, 0, min(a.pause, storm/2))) {
		if len(a.turn) == 0 {
			a.turn = a.dice.Perm(len(a.acts))
		}
		next := a.acts[a.turn[0]]
		a.turn = a.turn[1:]
		counts.add(next.name, next.do(ctx, a.dice))
	}
}

// storm lets the actors loose for a while, and returns when the last has cleared up.
func (s *site) storm(cast []*actor, lasts time.Duration) {
	ctx, cancel := context.WithTimeout(s.Context(), lasts)
	defer cancel()
	var playing sync.WaitGroup
	for _, a := range cast {
		for _, act := range a.acts {
			s.tally.expect(act.name, lasts.Seconds()/a.pace.Seconds()/float64(len(a.acts)))
		}
		playing.Go(func() { a.play(ctx, lasts, &s.tally) })
	}
	playing.Wait()
}

// tally counts the acts, in the order of their first mention.
type tally struct {
	mu     sync.Mutex
	counts []*count
}

type count struct {
	name         string
	expected     float64
	done, failed int
	lastFailure  string
}

func (t *tally) update(name string, change func(*count)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range t.counts {
		if c.name == name {
			change(c)
			return
		}
	}
	t.counts = append(t.counts, &count{name: name})
	change(t.counts[len(t.counts)-1])
}

func (t *tally) expect(name string, times float64) {
	t.update(name, func(c *count) { c.expected += times })
}

func (t *tally) add(name string, err error) {
	t.update(name, func(c *count) {
		if err == nil {
			c.done++
		} else {
			c.failed, c.lastFailure = c.failed+1, strings.ReplaceAll(err.Error(), "\n", "; ")
		}
	})
}

func between(dice *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(dice.Int64N(int64(most-least)))
}

// wait reports whether the whole time passed before ctx ended.
func wait(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
