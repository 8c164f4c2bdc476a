package agent

import (
	"context"
	"os"

	"lintel/agent/health"
	"lintel/firmware/board"
)

// startBoard makes health faults of under-voltage and overheating.
func (d *Daemon) startBoard(running *stack) error {
	running.start(func(ctx context.Context) error {
		board.Watch(ctx, os.DirFS("/sys"), d.health.Reporter(health.Part{Name: "power"}), d.health.Reporter(health.Part{Name: "heat"}))
		return nil
	})
	return nil
}
