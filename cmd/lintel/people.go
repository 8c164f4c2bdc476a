package main

import (
	"context"

	"github.com/spf13/cobra"

	"lintel/agent/api"
	"lintel/agent/gallery"
)

func (a *app) peopleCommand() *cobra.Command {
	list := a.simple("list", "List who is enrolled", func(ctx context.Context, _ []string) error {
		people, err := ask(ctx, a, api.ListPeople, api.None{})
		for _, p := range people {
			a.out.result(p, "%s  %-13s  %s", p.ID, count(p.Templates, "template"), plain(p.Name))
		}
		if err == nil && len(people) == 0 {
			a.out.note("Nobody is enrolled yet. Add someone with `lintel enroll NAME PHOTO`.")
		}
		return err
	})
	rename := a.simple("rename NAME NEW-NAME", "Rename a person", func(ctx context.Context, args []string) error {
		return a.changePerson(ctx, args[0], "renamed to", func(client *api.Client, id string) (gallery.Person, error) {
			return api.RenamePerson.Call(ctx, client, api.Renaming{Person: id, Name: args[1]})
		})
	})
	removeTemplate := a.simple("remove-template NAME TEMPLATE", "Remove the template that a match event names", func(ctx context.Context, args []string) error {
		return a.changePerson(ctx, args[0], "removed a template of", func(client *api.Client, id string) (gallery.Person, error) {
			return api.RemoveTemplates.Call(ctx, client, api.Templates{Person: id, IDs: args[1:]})
		})
	})
	remove := a.simple("remove NAME", "Erase a person, by destroying their key", func(ctx context.Context, args []string) error {
		return a.changePerson(ctx, args[0], "removed", func(client *api.Client, id string) (gallery.Person, error) {
			return api.RemovePerson.Call(ctx, client, id)
		})
	})
	return parent("people", "List, rename or remove enrolled people", list, rename, removeTemplate, remove)
}

func (a *app) changePerson(ctx context.Context, name, done string, change func(client *api.Client, id string) (gallery.Person, error)) error {
	client, err := a.hold(ctx)
	if err != nil {
		return err
	}
	p, err := api.FindPerson.Call(ctx, client, name)
	if err == nil {
		p, err = change(client, p.ID)
	}
	if err == nil {
		a.out.result(p, "%s %s", done, plain(p.Name))
	}
	return err
}
