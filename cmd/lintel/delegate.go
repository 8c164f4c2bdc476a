package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"lintel/inference/delegate"
	"lintel/inference/models"
)

// delegateCommand is the child process in which drivers run.
func delegateCommand() *cobra.Command {
	return &cobra.Command{
		Use: delegate.ChildCommand, Hidden: true, Args: needs(0, 0),
		RunE: func(c *cobra.Command, _ []string) error { return delegate.Child(c.Context()) },
	}
}

// recallTuning has the networks run as they ran fastest on this board, if that is known.
func (a *app) recallTuning(library *models.Library) {
	if a.config.DelegateSpec().IsAuto() {
		if tuning := delegate.Recall(library); tuning != nil {
			library.Choose(tuning.Choices())
		}
	}
}

// runner is nil for the commands that stay on the CPU: they would be done
// before a device was ready, and the daemon may be holding it.
func (a *app) runner(ctx context.Context, library *models.Library) *delegate.Runner {
	options := delegate.Options{Spec: a.config.DelegateSpec(), Wait: a.command != "serve"}
	measuresDelegate := !options.IsAuto() && (a.command == "eval" || a.command == "replay")
	if a.command != "serve" && a.command != "bench" && !measuresDelegate {
		return nil
	}
	if a.log.Enabled(ctx, slog.LevelDebug) {
		options.Log = os.Stderr
	}
	runner := delegate.NewRunner(ctx, library, options)
	a.onExit(func() {
		if fault := runner.Fault(); fault != nil && options.Wait && ctx.Err() == nil {
			a.out.note("warning: %s", plain(fault.Error()))
		}
		runner.Close()
	})
	return runner
}

// tune times the networks, unless the delegate is not auto, or that has been done and is not wanted again.
func (a *app) tune(ctx context.Context, library *models.Library, again bool) (*delegate.Tuning, error) {
	if !a.config.DelegateSpec().IsAuto() {
		return nil, nil
	}
	if tuning := delegate.Recall(library); tuning != nil && !again {
		return tuning, nil
	}
	a.out.note("timing the networks on this board")
	return delegate.Tune(ctx, library, a.out.progress("networks", len(library.Networks())))
}

// addPlacements adds a row for each network.
func (t *table) addPlacements(placements []delegate.Placement) {
	for _, p := range placements {
		t.add("Network", "%-22s %s", p.Shape, plain(p.Way()))
	}
}
