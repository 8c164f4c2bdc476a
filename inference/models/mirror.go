package models

import (
	"context"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"lintel/download"
)

// FillMirror makes to.Dir a mirror for a site without a network: it holds every
// network's weights, and LiteRT for both architectures.
func FillMirror(ctx context.Context, to download.Fetcher) error {
	for _, id := range All() {
		s, err := lookUp(id)
		if err != nil {
			return err
		}
		if _, err := to.Get(ctx, s.file); err != nil {
			return err
		}
	}
	for _, arch := range []string{"arm64", "amd64"} {
		w, err := wheelFor(arch)
		if err != nil {
			return err
		}
		path := filepath.Join(to.Dir, w.Path)
		if w.Check(path) == nil {
			continue
		}
		content, err := w.fetch(ctx, to.Mirror)
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := renameio.WriteFile(path, content, 0o644, renameio.WithTempDir(filepath.Dir(path))); err != nil {
			return err
		}
	}
	return nil
}
