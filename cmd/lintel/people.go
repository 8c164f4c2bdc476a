package main

import (
	"context"

	"github.com/spf13/cobra"

	"lintel/agent/api"
)

func (a *app) peopleCommand() *cobra.Command {
	list := &cobra.Command{
		Use:   "list",
		Short: "List who is enrolled",
		Args:  needs(0, 0),
		RunE: a.action(func(ctx context.Context, _ []string) error {
			people, err := ask(ctx, a, api.ListPeople, api.None{})
			for _, p := range people {
				a.out.result(p, "%s  %-13s  %s", p.ID, count(p.Templates, "template"), plain(p.Name))
			}
			if err == nil && len(people) == 0 {
				a.out.note("Nobody is enrolled yet. Add someone with `lintel enroll NAME PHOTO`.")
			}
			return err
		}),
	}
	remove := &cobra.Command{
		Use:               "remove NAME",
		Short:             "Erase a person, by destroying their key",
		Args:              needs(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, args []string) error {
			p, err := ask(ctx, a, api.RemovePerson, args[0])
			if err == nil {
				a.out.result(p, "removed %s", plain(p.Name))
			}
			return err
		}),
	}
	return parent("people", "List or remove enrolled people", list, remove)
}
