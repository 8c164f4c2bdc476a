package main

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"lintel/inference/eval"
)

func (a *app) evalCommand() *cobra.Command {
	pairs := &cobra.Command{
		Use:   "pairs DIR",
		Short: "Measure verification on DIR/pairs.txt, in LFW's style",
		Args:  needs(1, 1),
		RunE: a.action(func(ctx context.Context, args []string) error {
			engines, err := a.engines(ctx, math.MaxInt)
			if err != nil {
				return err
			}
			runner := eval.Runner{Engines: engines, Progress: func(n int) func() { return a.out.progress("pictures", n) }}
			report, err := runner.Pairs(ctx, args[0])
			if err == nil {
				a.out.result(report, "accuracy %.2f%% on %d pairs; no face in %d of %d pictures", 100*report.Accuracy, report.Pairs, report.NoFace, report.Pictures)
			}
			return err
		}),
	}
	return parent("eval", "Measure accuracy on labelled pictures", pairs)
}
