package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"lintel/agent/api"
)

func (a *app) peopleCommand() *cobra.Command {
	list := a.simple("list", "List who is enrolled", func(ctx context.Context, _ []string) error {
		client, err := a.connect(ctx)
		if err != nil {
			return err
		}
		people, err := client.People(ctx)
		err = errors.Join(err, client.Close())
		for _, p := range people {
			a.out.result(p, "%s  %-13s  %s", p.ID, count(p.Templates, "template"), plain(p.Name))
		}
		if err == nil && len(people) == 0 {
			a.out.note("Nobody is enrolled yet. Add someone with `lintel enroll NAME PHOTO`.")
		}
		return err
	})
	rename := a.simple("rename NAME NEW-NAME", "Rename a person", func(ctx context.Context, args []string) error {
		p, err := askAbout(ctx, a, args[0], api.RenamePerson, func(id string) api.Renaming { return api.Renaming{Person: id, Name: args[1]} })
		return a.done(err, p, "renamed to %s", plain(p.Name))
	})
	removeTemplate := a.simple("remove-template NAME TEMPLATE", "Remove the template that a match event names", func(ctx context.Context, args []string) error {
		p, err := askAbout(ctx, a, args[0], api.RemoveTemplates, func(id string) api.Templates { return api.Templates{Person: id, IDs: args[1:]} })
		return a.done(err, p, "removed a template of %s", plain(p.Name))
	})
	remove := a.simple("remove NAME", "Erase a person, by destroying their key", func(ctx context.Context, args []string) error {
		p, err := askAbout(ctx, a, args[0], api.RemovePerson, theID)
		return a.done(err, p, "removed %s", plain(p.Name))
	})
	return parent("people", "List, change or remove people, with their doors, cards and PINs",
		slices.Concat([]*cobra.Command{list}, a.permitCommands(), []*cobra.Command{rename, removeTemplate, remove, a.importCommand(), a.exportCommand()})...)
}
