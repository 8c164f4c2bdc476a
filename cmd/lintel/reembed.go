package main

import (
	"context"
	"fmt"

	"lintel/agent/api"
	"lintel/agent/gallery"
	"lintel/face"
	"lintel/inference"
)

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
