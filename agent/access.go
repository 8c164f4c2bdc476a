package agent

import (
	"context"

	"lintel/agent/health"
)

func (d *Daemon) startAccess(running *stack) error {
	book := d.Service.Access
	running.start(func(ctx context.Context) error {
		return book.Run(ctx, d.health.Reporter(health.Part{Name: "lock_outs"}))
	})
	running.start(func(ctx context.Context) error {
		return d.Service.Clock.Run(ctx, book.NeedsClock, d.health.Reporter(health.Part{Name: "clock"}))
	})
	return nil
}

func (d *Daemon) watchRenames(running *stack) error {
	running.start(func(ctx context.Context) error {
		d.Service.Access.WatchRenames(ctx, d.health.Reporter(health.Part{Name: "renamed"}))
		return nil
	})
	return nil
}
