package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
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

// library loads the runtime, and fetches and converts the networks if need be.
func (a *app) library(ctx context.Context, threadsEach int) (*models.Library, error) {
	library, err := models.Open(ctx, models.Options{
		CacheDir: string(a.config.CacheDir), Mirror: a.config.Mirror, Form: a.config.Recognition.Precision,
		Shelf: a.shelf(), Embedder: models.ID(a.config.Recognition.Embedder), Threads: threadsEach, Progress: downloadBar,
	})
	if err != nil {
		return nil, err
	}
	a.onExit(library.Close)
	a.recallTuning(library)
	return library, library.Prepare(ctx, library.Networks()...)
}

func (a *app) shelf() models.Shelf {
	return models.Shelf(filepath.Join(string(a.config.DataDir), "models"))
}

// engines returns a pool for that many jobs at once. Whole jobs side by side use
// a core better than threads inside a network, so those come only on request,
// or for a lone job where they were measured to pay.
func (a *app) engines(ctx context.Context, jobs int) (*inference.Pool, error) {
	cores := a.config.Threads
	if cores == 0 {
		cores = min(max(1, jobs), runtime.GOMAXPROCS(0))
	}
	size := max(1, min(jobs, cores))
	threadsEach := cores / size
	if a.config.Threads == 0 && size == 1 {
		threadsEach = 0 // as this board was timed
	}
	library, err := a.library(ctx, threadsEach)
	if err != nil {
		return nil, err
	}
	pool := inference.NewPool(ctx, library, inference.Options{Detector: a.config.Recognition.Detector, Runner: a.runner(ctx, library)}, size)
	a.onExit(pool.Close)
	a.pool, a.embedder = pool, library.Embedder()
	return pool, nil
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

func (a *app) checkDaemonsEmbedder() error {
	running, err := a.shelf().InUse()
	if err != nil || running.Weights == a.embedder.Weights {
		return err
	}
	return fmt.Errorf("the daemon embeds faces with %s (%s) and this command with %s (%s), so they cannot share a gallery; "+
		"restart the daemon, or give both the same recognition.embedder", running.ID, running.Weights, a.embedder.ID, a.embedder.Weights)
}

// reembed brings over whatever templates another embedder made.
func (a *app) reembed(ctx context.Context, s *api.Service) error {
	embeddings := map[string]face.Embedding{}
	left, err := s.Gallery.Reembed(a.embedder.Weights, func(stale []gallery.Stale) (map[string]face.Embedding, error) {
		step := a.out.progress("re-embedding", len(stale))
		return embeddings, inference.Map(ctx, a.pool, stale, embedStale, func(s gallery.Stale, e face.Embedding) error {
			if step(); e != nil {
				embeddings[s.Template] = e
			}
			return nil
		})
	})
	if err != nil {
		return fmt.Errorf("re-embedding with %s, which has changed nothing: %w", a.embedder.ID, err)
	}
	if len(embeddings) > 0 {
		a.out.note("re-embedded %s with %s", count(len(embeddings), "template"), a.embedder.ID)
	}
	if s.Fleet.Role() != "" {
		left = nil // The daemon gets their crops from the site.
	}
	for _, s := range left {
		a.out.note("warning: template %s of %q has no crop to re-embed with %s; it is kept but cannot match, so remove them and enrol them again",
			s.Template, s.Person.Name, a.embedder.ID)
	}
	return a.shelf().Use(a.embedder)
}

func embedStale(engine *inference.Engine, s gallery.Stale) (face.Embedding, error) {
	crop, err := s.Crop()
	if err != nil || crop.Pix == nil {
		return nil, err
	}
	sample, _, err := engine.EmbedCrop(crop)
	return sample.Embedding, err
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
