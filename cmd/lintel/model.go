package main

import (
	"context"

	"github.com/spf13/cobra"

	"lintel/inference/models"
)

func (a *app) modelCommand() *cobra.Command {
	list := &cobra.Command{
		Use:   "list",
		Short: "List the networks",
		Args:  needs(0, 0),
		RunE: a.action(func(context.Context, []string) error {
			for _, id := range models.All() {
				a.out.result(id, "%s", id)
			}
			return nil
		}),
	}
	return parent("model", "List the networks", list)
}
