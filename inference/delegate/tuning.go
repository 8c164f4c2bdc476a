package delegate

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/google/renameio/v2"

	"lintel/inference/convert"
	"lintel/inference/models"
)

// tuningVersion must rise with any change to what is timed or to how it is judged.
const tuningVersion = 1

// Tuning is what Tune found on one board.
type Tuning struct {
	Timings []Timing `json:"timings"`
	// Absent says why each delegate that has no timings could not be used.
	Absent []string `json:"absent"`
}

// Timing is one way to run one network.
type Timing struct {
	models.Shape
	models.Choice
	Delegate     string  `json:"delegate"`
	Milliseconds float64 `json:"milliseconds,omitempty"`
	// Chosen marks the best way on the CPU, and a delegate's that beats it.
	Chosen bool `json:"chosen"`
	// Dropped is why it cannot be chosen, however fast.
	Dropped string `json:"dropped,omitempty"`
}

// Way is such as "cpu, fp16".
func (t Timing) Way() string { return way(t.Delegate, t.Choice) }

// Choices are the best ways on the CPU.
func (t *Tuning) Choices() map[models.ID]models.Choice {
	choices := map[models.ID]models.Choice{}
	for _, timing := range t.Timings {
		if timing.Chosen && timing.Delegate == CPU {
			choices[timing.ID] = timing.Choice
		}
	}
	return choices
}

// Delegate is the one that was chosen for any network, or else CPU.
func (t *Tuning) Delegate() string {
	if i := slices.IndexFunc(t.Timings, Timing.offloads); i >= 0 {
		return t.Timings[i].Delegate
	}
	return CPU
}

func (t Timing) offloads() bool { return t.Chosen && t.Delegate != CPU }

func (t *Tuning) delegated(id models.ID) (forms []models.Form) {
	for _, timing := range t.Timings {
		if timing.ID == id && timing.offloads() {
			forms = append(forms, timing.Form)
		}
	}
	return forms
}

// Recall returns nil unless these networks have been timed on this board and runtime.
func Recall(library *models.Library) *Tuning {
	var t Tuning
	content, err := os.ReadFile(tuningPath(library))
	if err != nil || json.Unmarshal(content, &t) != nil || len(t.Timings) == 0 {
		return nil
	}
	for _, timing := range t.Timings {
		offered := slices.Contains(library.Proven(timing.ID), timing.Form) && slices.Contains([]string{CPU, GPU, NNAPI}, timing.Delegate)
		if timing.Chosen && (!offered || timing.Threads > runtime.NumCPU()) {
			return nil
		}
	}
	return &t
}

func (t *Tuning) save(library *models.Library) error {
	content, err := json.MarshalIndent(t, "", "\t")
	if err != nil {
		return err
	}
	path := tuningPath(library)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(path, content, 0o644, renameio.WithTempDir(filepath.Dir(path)))
}

func tuningPath(library *models.Library) string {
	key := sha256.New()
	fmt.Fprintln(key, tuningVersion, convert.Version, models.RuntimeVersion, runtime.GOARCH, runtime.NumCPU(), hardware(os.DirFS("/")))
	for _, id := range library.Networks() {
		fmt.Fprintln(key, id, models.Weights(id), library.Forms(id))
	}
	fmt.Fprintln(key, library.Embedder().Weights)
	return filepath.Join(library.Options().CacheDir, "timings", fmt.Sprintf("%x.json", key.Sum(nil)[:8]))
}
