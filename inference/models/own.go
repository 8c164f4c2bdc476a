package models

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"lintel/inference/convert"
	"lintel/inference/convert/espdl"
	"lintel/inference/convert/graph"
	"lintel/inference/convert/onnx"
	"lintel/inference/convert/tflite"
)

// Shelf is the folder that holds a user's own embedders: for each, a copy of
// their file as NAME.weights and a card as NAME.json. Only the card makes it exist.
type Shelf string

const cardSuffix, weightsSuffix = ".json", ".weights"

// card is what was learnt of an embedder when it was added.
type card struct {
	Embedder
	SHA256 string        `json:"sha256"`
	Input  convert.Input `json:"input"`
	// Form is Float if int8 would change the answers.
	Form Form `json:"form"`
}

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)

func (s Shelf) path(id ID, suffix string) string { return filepath.Join(string(s), string(id)+suffix) }

// List names the embedders on the shelf.
func (s Shelf) List() (ids []ID) {
	entries, _ := os.ReadDir(string(s)) // There is no folder until one is added.
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), cardSuffix); ok && validName.MatchString(name) {
			ids = append(ids, ID(name))
		}
	}
	return ids
}

// Remove deletes an embedder.
func (s Shelf) Remove(id ID) error {
	if !slices.Contains(s.List(), id) {
		return fmt.Errorf("%q is not a model that you added; `lintel model list` shows those", id)
	}
	if err := os.Remove(s.path(id, cardSuffix)); err != nil {
		return err
	}
	return os.RemoveAll(s.path(id, weightsSuffix))
}

func (s Shelf) vacant(id ID) error {
	switch {
	case !validName.MatchString(string(id)):
		return fmt.Errorf("a model's name is up to 40 lower-case letters, digits, - and _, and %q is not", id)
	case slices.Contains(All(), id):
		return fmt.Errorf("%s is a built-in network; choose another name", id)
	case slices.Contains(s.List(), id):
		return fmt.Errorf("there is a model %s already; choose another name, or run `lintel model remove %[1]s`", id)
	}
	return nil
}

func (s Shelf) put(c card, file []byte) error {
	content, err := json.MarshalIndent(c, "", "\t")
	if err != nil {
		return err
	}
	if err := s.vacant(c.ID); err != nil {
		return err
	}
	if err := s.write(s.path(c.ID, weightsSuffix), file); err != nil {
		return err
	}
	return s.write(s.path(c.ID, cardSuffix), content)
}

func (s Shelf) write(path string, content []byte) error {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(string(s)))
}

func (s Shelf) card(id ID) (c card, err error) {
	content, err := os.ReadFile(s.path(id, cardSuffix))
	if err != nil {
		return card{}, err
	}
	// A card that has lost its scale must not read as the default model's.
	if err := json.Unmarshal(content, &c); err != nil || !(c.Scale.Stretch > 0) || c.Side < 1 {
		return card{}, s.damaged(id, cardSuffix)
	}
	c.ID, c.Weights = id, digest(fmt.Append(nil, c.SHA256, c.Input.RGB, c.Input.Mean, c.Input.Scale, c.Side))[:fingerprintLength]
	return c, nil
}

func (s Shelf) source(id ID) (source, error) {
	c, err := s.card(id)
	read := fromBytes(func(file []byte) (*graph.Graph, error) {
		if digest(file) != c.SHA256 {
			return nil, s.damaged(id, weightsSuffix)
		}
		return readEmbedder(file, c.Side)
	})
	return source{read: read, input: c.Input, int8: c.Form, accurate: slices.Compact([]Form{Float, c.Form}), own: s.path(id, weightsSuffix), embedder: c.Embedder}.at("", c.SHA256, 0), err
}

func (s Shelf) damaged(id ID, suffix string) error {
	return fmt.Errorf("%s is damaged; run `lintel model remove %s` and add it again", s.path(id, suffix), id)
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// readEmbedder reads a file of any of the formats. A side of zero is the file's own.
func readEmbedder(file []byte, side int) (*graph.Graph, error) {
	if tflite.Is(file) {
		return tflite.Read(file, side, side)
	}
	if strings.HasPrefix(string(file[:min(4, len(file))]), "EDL2") {
		return espdl.Read(file, AlignedSide, AlignedSide)
	}
	m, err := onnx.Parse(file)
	if err != nil {
		return nil, fmt.Errorf("it is not TFLite, and %w", err)
	}
	if side != 0 {
		m.Width, m.Height = side, side
	} else if m.Width == 0 {
		m.Width, m.Height = AlignedSide, AlignedSide
	}
	m.DropNormalisation()
	return m.Graph()
}

// inUseFile names the embedder of the process that last held the data folder.
// It is absent until one uses another than MBF.
const inUseFile = "in-use"

// InUse is the embedder that was last passed to Use, with its ID and Weights alone.
func (s Shelf) InUse() (Embedder, error) {
	content, err := os.ReadFile(s.path(inUseFile, ""))
	if errors.Is(err, fs.ErrNotExist) {
		return Embedder{ID: MBF, Weights: Weights(MBF)}, nil
	}
	id, weights, _ := strings.Cut(string(content), " ")
	return Embedder{ID: ID(id), Weights: weights}, err
}

// Use tells other processes which embedder the holder of the data folder runs.
func (s Shelf) Use(e Embedder) error {
	if now, err := s.InUse(); err == nil && now.ID == e.ID && now.Weights == e.Weights {
		return nil
	}
	return s.write(s.path(inUseFile, ""), fmt.Appendf(nil, "%s %s", e.ID, e.Weights))
}
