package inference

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"lintel/inference/delegate"
	"lintel/inference/models"
)

// Pool shares a few engines among many goroutines.
type Pool struct {
	idle chan *Engine
	// gathering keeps two calls of Each from holding some of the engines each.
	gathering sync.Mutex
	// Runner is the one that its engines share, if any.
	Runner *delegate.Runner
}

// NewPool returns a pool of size engines.
func NewPool(ctx context.Context, library *models.Library, options Options, size int) *Pool {
	p := &Pool{idle: make(chan *Engine, size), Runner: options.Runner}
	for range size {
		p.idle <- NewEngine(ctx, library, options)
	}
	return p
}

// Do waits for an engine and lends it to work.
func (p *Pool) Do(work func(*Engine) error) error {
	e := <-p.idle
	defer func() { p.idle <- e }()
	return work(e)
}

// Each waits for all the engines, and lends each in turn to work.
func (p *Pool) Each(work func(*Engine)) {
	p.gathering.Lock()
	defer p.gathering.Unlock()
	engines := make([]*Engine, cap(p.idle))
	for i := range engines {
		engines[i] = <-p.idle
	}
	for _, e := range engines {
		work(e)
		p.idle <- e
	}
}

// Close waits for the engines to come back, and frees them.
func (p *Pool) Close() { p.Each((*Engine).Close) }

// Map calls work for each item on all of the pool's engines, and hands the
// results to use in the items' order. An error from either stops the rest.
func Map[In, Out any](ctx context.Context, p *Pool, items []In, work func(*Engine, In) (Out, error), use func(In, Out) error) error {
	group, ctx := errgroup.WithContext(ctx)
	type job struct {
		item   In
		result chan Out
	}
	// The queue's length bounds how far the work runs ahead of its use, so jobs never fills.
	queue, jobs := make(chan chan Out, 2*cap(p.idle)), make(chan job, 2*cap(p.idle)+1)
	group.Go(func() error {
		defer close(queue)
		defer close(jobs)
		for _, item := range items {
			result := make(chan Out, 1)
			select {
			case queue <- result:
				jobs <- job{item, result}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	// A goroutine for each item would grow a new stack each time.
	for range cap(p.idle) {
		group.Go(func() error {
			for j := range jobs {
				err := p.Do(func(e *Engine) error {
					out, err := work(e, j.item)
					if err == nil {
						j.result <- out
					}
					return err
				})
				if err = cmp.Or(err, ctx.Err()); err != nil {
					return err
				}
			}
			return nil
		})
	}
	group.Go(func() error {
		next := 0
		for result := range queue {
			select {
			case out := <-result:
				if err := use(items[next], out); err != nil {
					return err
				}
				next++
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	return group.Wait()
}
