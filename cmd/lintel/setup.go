package main

import (
	"context"

	"github.com/spf13/cobra"

	"lintel/agent/config"
)

type setupResult struct {
	CacheDir config.Path `json:"cache_dir"`
}

func (a *app) setupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "setup",
		Short: "Fetch, check and convert the runtime and the networks",
		Long: `Fetch, check and convert whatever is missing of the runtime and the networks.
Other commands do so when they need to. LINTEL_MIRROR names a folder or URL to
take the weights from, in place of their authors' repositories.`,
		Args: needs(0, 0),
		RunE: a.action(func(ctx context.Context, _ []string) error {
			if _, err := a.library(ctx, 1); err != nil {
				return err
			}
			a.out.result(setupResult{a.config.CacheDir}, "The runtime and the networks are ready in %s", a.config.CacheDir)
			return nil
		}),
	}
}
