// Package models gets the runtime and the authors' weights, converts them
// once, and loads them as networks.
package models

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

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
	// Form is Auto if empty.
	Form Form
	// Shelf holds the user's own embedders.
	Shelf Shelf
	// Embedder is MBF if empty.
	Embedder ID
	// Threads is how many threads each network may use; zero means as chosen, or else one.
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
	choices  atomic.Pointer[map[ID]Choice]
}

// Open loads LiteRT, first fetching it if it is neither installed nor cached.
func Open(ctx context.Context, options Options) (*Library, error) {
	if options.Form = cmp.Or(options.Form, Auto); !slices.Contains(Forms(), options.Form) {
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

// Options are those that it was opened with.
func (l *Library) Options() Options { return l.options }

// GPU is LiteRT's accelerator, which it fetches if need be.
func (l *Library) GPU(ctx context.Context) (*litert.Accelerator, error) {
	path, err := findRuntime(ctx, l.options, gpuLibrary)
	if err != nil {
		return nil, err
	}
	return l.runtime.GPU(filepath.Dir(path))
}

// Runtime is the loaded LiteRT, for networks that are not in the catalogue.
func (l *Library) Runtime() *litert.Runtime { return l.runtime }

// Close returns spare memory to the system. Networks are closed on their own, before or after.
func (l *Library) Close() { l.runtime.Trim() }

// Prepare fetches, checks and converts those of the networks that are missing or damaged.
func (l *Library) Prepare(ctx context.Context, ids ...ID) error {
	for _, id := range ids {
		file, err := l.model(ctx, Shape{ID: id}, l.Choice(id).Form)
		if err != nil {
			return err
		}
		file.Close()
	}
	return nil
}

// Load returns a new instance of a network, preparing it if need be.
func (l *Library) Load(ctx context.Context, id ID) (*litert.Network, error) {
	return l.LoadAs(ctx, Shape{ID: id}, l.Choice(id))
}

// LoadSized is Load at a given size, which only a fully convolutional network
// can vary. Every size runs from the one cached model.
func (l *Library) LoadSized(ctx context.Context, id ID, width, height int) (*litert.Network, error) {
	shape := Shape{id, width, height}
	if err := l.Check(shape); err != nil {
		return nil, err
	}
	return l.LoadAs(ctx, shape, l.Choice(id))
}

// LoadAs is Load in a way of the caller's choice. A size of zero is the catalogue's.
func (l *Library) LoadAs(ctx context.Context, shape Shape, choice Choice) (*litert.Network, error) {
	file, err := l.model(ctx, Shape{ID: shape.ID}, choice.Form)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	options := litert.Options{Threads: choice.Threads, Half: choice.Form == Half}
	if s, _ := lookUp(shape.ID); s.stride != 0 {
		options.Width, options.Height = cmp.Or(shape.Width, s.unsized[0]), cmp.Or(shape.Height, s.unsized[1])
	}
	return l.runtime.Load(file, options)
}

// Model is a TFLite file as delegates and compilers want it: of one size, and with
// each layer wholly in int8 or wholly in float.
func (l *Library) Model(ctx context.Context, shape Shape, form Form) ([]byte, error) {
	if err := l.Check(shape); err != nil {
		return nil, err
	}
	file, err := l.model(ctx, shape, form)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := os.ReadFile(file.Name())
	return content[:max(0, len(content)-crc32.Size)], err
}

// model opens a network's converted file.
func (l *Library) model(ctx context.Context, shape Shape, form Form) (*os.File, error) {
	id := shape.ID
	s, err := l.lookUp(id)
	if err != nil {
		return nil, err
	}
	if form == Half {
		form = Float
	}
	key := sha256.New()
	fmt.Fprintln(key, s.file.SHA256, s.input, convert.Version)
	if s.own != "" {
		fmt.Fprintln(key, s.embedder.Side)
	}
	if form == Full {
		key.Write(calibrationFile)
	}
	path := filepath.Join(l.options.CacheDir, "models", fmt.Sprintf("%s-%s-%x.tflite", shape, form, key.Sum(nil)[:6]))
	return cached(ctx, path, func() ([]byte, error) {
		network, err := l.read(ctx, id)
		if err != nil {
			return nil, err
		}
		network.Width, network.Height = shape.Width, shape.Height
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
	return convert.Network{Graph: g, Input: s.input, InRuns: s.inRuns}, nil
}
