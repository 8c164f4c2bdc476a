package agent

import (
	"context"

	"lintel/agent/health"
)

// startDelegate moves networks to the delegate in the background, while the CPU serves the doors.
func (d *Daemon) startDelegate(running *stack) error {
	report := d.health.Reporter(health.Part{Name: "delegate"})
	// Closed engines load their networks again when they next need them.
	running.start(func(ctx context.Context) error { return d.Engines.Runner.Keep(ctx, report, d.Engines.Close) })
	return nil
}
