package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"lintel/agent/api"
	"lintel/agent/config"
	"lintel/agent/gallery"
	"lintel/agent/track"
	"lintel/face"
	"lintel/inference"
	"lintel/inference/models"
)

// app is what the commands share.
type app struct {
	args       []string
	configFile string
	threads    int
	// began is set once the command line has been understood.
	began bool
	// command is the first word of the command's name.
	command string

	config  config.Config
	log     *slog.Logger
	level   slog.LevelVar
	out     printer
	closers []func() error
	// pool and embedder are set once the command has engines.
	pool     *inference.Pool
	embedder models.Embedder
}

// action wraps a command's work: the configuration is read before it, and
// whatever it opened is closed after.
func (a *app) action(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(c *cobra.Command, args []string) (err error) {
		a.began, a.command = true, strings.Fields(c.CommandPath())[1]
		if a.config, err = config.Load(a.configFile); err != nil {
			return err
		}
		if err := a.leaveRoot(c); err != nil {
			return err
		}
		if c.Flags().Changed("threads") {
			a.config.Threads = a.threads
			if err := a.config.Check(); err != nil {
				return usageError{err}
			}
		}
		a.level.Set(a.config.Level())
		a.log = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: &a.level}))

		err = explainDenial(work(c.Context(), args))
		a.out.endProgress()
		for i := len(a.closers) - 1; i >= 0; i-- {
			err = errors.Join(err, a.closers[i]())
		}
		return errors.Join(err, a.out.failed)
	}
}

func (a *app) onExit(release func()) {
	a.closers = append(a.closers, func() error { release(); return nil })
}

// connect reaches the data folder. If the command has engines, the gallery is
// then in their embedder's terms.
func (a *app) connect(ctx context.Context) (*api.Client, error) {
	client, err := api.Connect(ctx, a.config, a.log)
	if err != nil || a.pool == nil {
		return client, err
	}
	if client.Local == nil {
		err = a.checkDaemonsEmbedder()
	} else {
		err = a.reembed(ctx, client.Local)
	}
	if err != nil {
		return nil, errors.Join(err, client.Close())
	}
	return client, nil
}

// hold reaches the data folder for the rest of the command.
func (a *app) hold(ctx context.Context) (*api.Client, error) {
	client, err := a.connect(ctx)
	if err == nil {
		a.closers = append(a.closers, client.Close)
	}
	return client, err
}

// ask does one operation on the data folder.
func ask[In, Out any](ctx context.Context, a *app, op api.Operation[In, Out], in In) (out Out, err error) {
	client, err := a.connect(ctx)
	if err != nil {
		return out, err
	}
	out, err = op.Call(ctx, client, in)
	return out, errors.Join(err, client.Close())
}

// search returns the gallery's search, without holding the data folder.
func (a *app) search(ctx context.Context) (track.Search, error) {
	client, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	return func(probe face.Sample) (gallery.Result, error) { return api.Search.Call(ctx, client, probe) }, client.Close()
}

// askAbout does an operation on the person of that name, with the input that their id gives.
func askAbout[In, Out any](ctx context.Context, a *app, name string, op api.Operation[In, Out], input func(id string) In) (out Out, err error) {
	client, err := a.hold(ctx)
	if err != nil {
		return out, err
	}
	p, err := api.FindPerson.Call(ctx, client, name)
	if err != nil {
		return out, err
	}
	return op.Call(ctx, client, input(p.ID))
}

func theID(id string) string { return id }
