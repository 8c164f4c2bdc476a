package delegate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lintel/inference/models"
)

// ExportForm is the form that vendors' compilers get a network in: full int8,
// unless that is too coarse for it.
func ExportForm(library *models.Library, id models.ID) models.Form {
	if slices.Contains(library.Accurate(id), models.Full) {
		return models.Full
	}
	return models.Float
}

// ExportName is the name of a network's exported file.
func ExportName(shape models.Shape) string { return shape.String() + ".tflite" }

// readCompiled reads what a compiler made of an exported file. Compilers keep
// its name, or add to it as in mbf-112x112_edgetpu.tflite.
func readCompiled(dir string, shape models.Shape) ([]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), shape.String()+"_") && filepath.Ext(entry.Name()) == ".tflite" {
			names = append(names, entry.Name())
		}
	}
	if len(names) > 1 {
		return nil, fmt.Errorf("delegate_models holds %s; keep one", strings.Join(names, " and "))
	}
	model, err := os.ReadFile(filepath.Join(dir, append(names, ExportName(shape))[0]))
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("delegate_models has no file for %s; see `lintel model export`", shape)
	}
	return model, err
}
