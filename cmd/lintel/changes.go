package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lintel/agent/api"
)

func (a *app) changesCommand() *cobra.Command {
	var last int
	c := a.simple("changes", "Print who changed what", func(ctx context.Context, _ []string) error {
		if last < 1 {
			return usageError{errors.New("--last must be 1 or more")}
		}
		page, err := ask(ctx, a, api.ListChanges, api.Paging{Limit: last})
		for _, c := range slices.Backward(page.Changes) {
			what := c.Detail
			if c.Person != nil {
				what = strings.TrimSpace(cmp.Or(c.Person.Name, c.Person.ID) + "  " + what)
			}
			a.out.result(c, "%s  %s %s  %s  %s", a.atSite(c.Time), c.By.Kind, plain(c.By.Name), c.Action, plain(what))
		}
		return err
	})
	c.Flags().IntVarP(&last, "last", "n", 20, "print this many")
	return c
}
