package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"lintel/agent/api"
	"lintel/inference/models"
)

func (a *app) modelCommand() *cobra.Command {
	list := &cobra.Command{
		Use:   "list",
		Short: "List the networks, and time each on this machine",
		Args:  needs(0, 0),
		RunE:  a.action(a.listModels),
	}
	remove := &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove an embedder that you added",
		Args:  needs(1, 1),
		RunE:  a.action(func(ctx context.Context, args []string) error { return a.removeModel(ctx, models.ID(args[0])) }),
	}
	return parent("model", "List or export the networks, or add your own embedder", list, a.addModelCommand(), remove, a.exportModelsCommand())
}

type listedModel struct {
	models.Facts
	// Selected is set for the configured embedder.
	Selected bool `json:"selected"`
}

func (a *app) listModels(ctx context.Context, _ []string) (refused error) {
	selected := a.useDefaultEmbedder()
	library, err := a.library(ctx, max(1, a.config.Threads))
	if err != nil {
		return err
	}
	if !a.out.json {
		a.out.result(nil, "%-16s %-8s %-8s %10s %7s %8s %9s", "NAME", "INPUT", "FORM", "PARAMETERS", "GFLOPS", "SIZE", "LATENCY")
	}
	for _, id := range append(models.All(), a.shelf().List()...) {
		f, err := library.Measure(ctx, id)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			a.out.refuse(string(id), err)
			refused = errRefused
			continue
		}
		var role string
		if id == selected {
			role = "  embedder, selected"
		} else if f.Embedder {
			role = "  embedder"
		}
		a.out.result(listedModel{f, id == selected}, "%-16s %-8s %-8s %8.2f M %7.2f %5.1f MB %6.1f ms%s", id, fmt.Sprintf("%dx%d", f.Width, f.Height),
			f.Form, float64(f.Parameters)/1e6, float64(f.FLOPs)/1e9, float64(f.Bytes)/1e6, f.Milliseconds, role)
	}
	return refused
}

// useDefaultEmbedder lets a command work while the configured embedder, which
// it returns, is missing or damaged.
func (a *app) useDefaultEmbedder() (configured models.ID) {
	configured, a.config.Recognition.Embedder = models.ID(a.config.Recognition.Embedder), string(models.MBF)
	return configured
}

type removedModel struct {
	Name models.ID `json:"name"`
}

func (a *app) removeModel(ctx context.Context, id models.ID) error {
	if client, err := api.Dial(ctx, string(a.config.DataDir)); err == nil {
		a.closers = append(a.closers, client.Close)
		if running, err := a.shelf().InUse(); err != nil || running.ID == id {
			return errors.Join(err, fmt.Errorf("the daemon is using %s; stop it, or restart it with another recognition.embedder", id))
		}
	}
	if err := a.shelf().Remove(id); err != nil {
		return err
	}
	a.journalModel(ctx, api.ModelRemoved, id)
	a.out.result(removedModel{id}, "Removed %s", id)
	if string(id) == a.config.Recognition.Embedder {
		a.out.note("warning: recognition.embedder still names it; change that, or add the model again")
	}
	return nil
}

// journalModel records a change that has been made. It does not use ask, which
// would re-embed the gallery with whatever embedder this command has loaded.
func (a *app) journalModel(ctx context.Context, change api.Operation[string, api.None], id models.ID) {
	client, err := api.Connect(ctx, a.config, a.log)
	if err == nil {
		_, err = change.Call(ctx, client, string(id))
		err = errors.Join(err, client.Close())
	}
	if err != nil {
		a.out.note("warning: the change could not be journalled: %v", err)
	}
}
