package api

import (
	"context"

	"lintel/agent/auth"
)

// None is the input or output of an operation that has none.
type None struct{}

// Operation is something that can be asked of a data folder.
type Operation[In, Out any] struct {
	name string
	// Role is the least that may do it.
	Role auth.Role
	do   func(*Service, context.Context, In) (Out, error)
}

// routes are all the operations, which a daemon answers on its socket.
var routes []route

// operation declares one. It is for package variables alone.
func operation[In, Out any](name string, role auth.Role, do func(*Service, context.Context, In) (Out, error)) Operation[In, Out] {
	op := Operation[In, Out]{name, role, do}
	routes = append(routes, op)
	return op
}

// Do does the operation for the caller that ctx carries; see auth.With.
func (op Operation[In, Out]) Do(ctx context.Context, s *Service, in In) (out Out, err error) {
	if err := auth.Require(ctx, op.Role); err != nil {
		return out, err
	}
	return op.do(s, ctx, in)
}
