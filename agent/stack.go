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

// startAll starts all the parts or none. The stack's context ends when any of them does.
func startAll(ctx context.Context, parts ...func(*stack) error) (*stack, error) {
	s := &stack{}
	s.ctx, s.end = context.WithCancel(ctx)
	for _, start := range parts {
		if err := start(s); err != nil {
			return nil, errors.Join(err, s.stop())
		}
	}
	return s, nil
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

func (s *stack) stop() (err error) {
	defer s.end()
	for _, stop := range slices.Backward(s.stops) {
		err = errors.Join(err, stop())
	}
	return err
}
