package main

import (
	"context"
	"path/filepath"
	"runtime"

	"lintel/inference"
	"lintel/inference/models"
)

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
