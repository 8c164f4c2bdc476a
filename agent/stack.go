package agent

import (
	"context"
	"errors"
	"slices"
)

// stack runs parts that each rely on those started before, and so stops them in
// reverse: the last event of a camera still finds the journal and the broker.
type stack struct {
	ctx   context.Context
	end   context.CancelFunc
	stops []func() error
}

func newStack(ctx context.Context) *stack {
	s := &stack{}
	s.ctx, s.end = context.WithCancel(ctx)
	return s
}

func (s *stack) start(run func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.ctx))
	done := make(chan error, 1)
	go func() {
		done <- run(ctx)
		s.end()
	}()
	s.stops = append(s.stops, func() error {
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			return err
		}
		return nil
	})
}

// wait blocks until the stack's context ends, or any part does.
func (s *stack) wait() { <-s.ctx.Done() }

func (s *stack) stop() (err error) {
	for _, stop := range slices.Backward(s.stops) {
		err = errors.Join(err, stop())
	}
	return err
}
