package agent

import (
	"context"

	"lintel/agent/health"
)

func (d *Daemon) startRetention(running *stack) error {
	keeper, events := d.Service.Retention, d.Service.Journal.FromNow()
	running.start(func(ctx context.Context) error {
		return keeper.Run(ctx, d.Service.Clock.Trusted, d.health.Reporter(health.Part{Name: "retention"}))
	})
	running.start(func(ctx context.Context) error {
		for ctx.Err() == nil {
			if item, err := events.Next(ctx); err == nil && item.Person != nil {
				keeper.Saw(item.Person.ID)
			}
		}
		return nil
	})
	return nil
}
