// Package models gets the runtime and the authors' weights, converts them
// once, and loads them as networks.
package models

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"lintel/download"
	"lintel/inference/convert"
	"lintel/inference/litert"
)

// MaxSide is the longest side that LoadSized takes.
const MaxSide = 4096

// Options say where a Library keeps its files and how its networks run.
type Options struct {
	CacheDir string
	// Mirror is a folder or address that stands in for the weights' home.
	Mirror string
	// Form is Int8 if empty.
	Form Form
	// Shelf holds the user's own embedders.
	Shelf Shelf
	// Embedder is MBF if empty.
	Embedder ID
	// Threads is how many threads each network may use; zero means one.
	Threads int
	// Progress may be nil.
	Progress download.Progress
}

// Library hands out networks. It is safe for concurrent use, and several
// processes may share its cache.
type Library struct {
	options  Options
	runtime  *litert.Runtime
	embedder Embedder
}

// Open loads LiteRT, first fetching it if it is neither installed nor cached.
func Open(ctx context.Context, options Options) (*Library, error) {
	if options.Form = cmp.Or(options.Form, Int8); !slices.Contains(Forms(), options.Form) {
		return nil, fmt.Errorf("there is no form %q; there are %q", options.Form, Forms())
	}
	if options.CacheDir == "" {
		return nil, errors.New("no cache folder is set; set LINTEL_CACHE_DIR")
	}
	l, id := &Library{options: options}, cmp.Or(options.Embedder, MBF)
	if embedders := append([]ID{MBF, MFN}, options.Shelf.List()...); !slices.Contains(embedders, id) {
		return nil, fmt.Errorf("there is no embedder %q; set recognition.embedder to one of %q, or see `lintel model add`", id, embedders)
	}
	s, err := l.lookUp(id)
	if err != nil {
		return nil, err
	}
	l.embedder = s.embedder
	path, err := findRuntime(ctx, options, coreLibrary)
	if err != nil {
		return nil, err
	}
	if l.runtime, err = litert.Open(path); err != nil {
		return nil, err
	}
	return l, nil
}

func (l *Library) lookUp(id ID) (source, error) {
	s, err := lookUp(id)
	if err != nil && slices.Contains(l.options.Shelf.List(), id) {
		return l.options.Shelf.source(id)
	}
	s.embedder = builtInEmbedder(id)
	return s, err
}

func (l *Library) form(s source) Form {
	if l.options.Form == Int8 {
		return s.int8
	}
	return l.options.Form
}

// Runtime is the loaded LiteRT, for networks that are not in the catalogue.
func (l *Library) Runtime() *litert.Runtime { return l.runtime }

// Close returns spare memory to the system. Networks are closed on their own, before or after.
func (l *Library) Close() { l.runtime.Trim() }

// Prepare fetches, checks and converts those of the networks that are missing or damaged.
func (l *Library) Prepare(ctx context.Context, ids ...ID) error {
	for _, id := range ids {
		file, err := l.model(ctx, id)
		if err != nil {
			return err
		}
		file.Close()
	}
	return nil
}

// Load returns a new instance of a network, preparing it if need be.
func (l *Library) Load(ctx context.Context, id ID) (*litert.Network, error) {
	return l.load(ctx, id, litert.Options{Threads: l.options.Threads})
}

// LoadSized is Load for a fully convolutional network, at a size of the
// caller's choice. Every size runs from the one cached model.
func (l *Library) LoadSized(ctx context.Context, id ID, width, height int) (*litert.Network, error) {
	s, err := l.lookUp(id)
	switch {
	case err != nil:
		return nil, err
	case s.stride == 0:
		return nil, fmt.Errorf("%s takes one size only", id)
	case min(width, height) < s.stride || max(width, height) > MaxSide || width%s.stride != 0 || height%s.stride != 0:
		return nil, fmt.Errorf("%s cannot take %dx%d: each side must be a multiple of %d, up to %d", id, width, height, s.stride, MaxSide)
	}
	return l.load(ctx, id, litert.Options{Threads: l.options.Threads, Width: width, Height: height})
}

func (l *Library) load(ctx context.Context, id ID, options litert.Options) (*litert.Network, error) {
	file, err := l.model(ctx, id)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return l.runtime.Load(file, options)
}

// model opens a network's converted file.
func (l *Library) model(ctx context.Context, id ID) (*os.File, error) {
	s, err := l.lookUp(id)
	if err != nil {
		return nil, err
	}
	form := l.form(s)
	key := sha256.New()
	fmt.Fprintln(key, s.file.SHA256, s.input, convert.Version)
	if s.own != "" {
		fmt.Fprintln(key, s.embedder.Side)
	}
	if form == Full {
		key.Write(calibrationFile)
	}
	path := filepath.Join(l.options.CacheDir, "models", fmt.Sprintf("%s-%s-%x.tflite", id, form, key.Sum(nil)[:6]))
	return cached(ctx, path, func() ([]byte, error) {
		network, err := l.read(ctx, id)
		if err != nil {
			return nil, err
		}
		switch form {
		case Float:
			return network.Float()
		case Dynamic:
			return network.Dynamic()
		}
		return convertFull(id, network)
	})
}

func (l *Library) read(ctx context.Context, id ID) (convert.Network, error) {
	s, err := l.lookUp(id)
	if err != nil {
		return convert.Network{}, err
	}
	fetcher := download.Fetcher{Dir: filepath.Join(l.options.CacheDir, "downloads"), Mirror: l.options.Mirror, Progress: l.options.Progress}
	path := s.own
	if path == "" {
		if path, err = fetcher.Get(ctx, s.file); err != nil {
			return convert.Network{}, err
		}
	}
	g, err := s.read(path)
	if err != nil {
		return convert.Network{}, fmt.Errorf("read %s: %w", path, err)
	}
	return convert.Network{Graph: g, Input: s.input}, nil
}
