// Package delegate decides what runs each network: which form, how many
// threads, and the CPU or an accelerator.
//
// An accelerator's driver is only ever loaded in a child process. It gets a
// network once it has matched the CPU's answers, and whenever it fails the CPU
// takes over.
package delegate

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lintel/inference/models"
)

// The delegates that have names. Any other is the path of a plugin.
const (
	Auto  = "auto"
	CPU   = "cpu"
	GPU   = "gpu"
	NNAPI = "nnapi"
)

// The options of the named delegates.
const (
	allowSoftware = "software=true"
	libraryOption = "library="
)

// Spec is a delegate as the configuration names it.
type Spec struct {
	// Name is Auto if empty.
	Name string
	// Options are each key=value.
	Options []string
	// Models, if set, is a folder of what a vendor's compiler made of the exported models.
	Models string

	// floatOnly is set once a coarser form has crashed the driver.
	floatOnly bool
}

// IsAuto reports whether the choice is left to measurement.
func (s Spec) IsAuto() bool { return cmp.Or(s.Name, Auto) == Auto }

func (s Spec) isPlugin() bool { return filepath.IsAbs(s.Name) }

// CheckName says what is wrong with the name.
func (s Spec) CheckName() error {
	if s.isPlugin() || slices.Contains([]string{"", Auto, CPU, GPU, NNAPI}, s.Name) {
		return nil
	}
	return fmt.Errorf("%q is not auto, cpu, gpu, nnapi, or a plugin's full path, such as /usr/lib/aarch64-linux-gnu/libedgetpu.so.1", s.Name)
}

// CheckOptions says what is wrong with the options.
func (s Spec) CheckOptions() error {
	for _, option := range s.Options {
		key, value, paired := strings.Cut(option, "=")
		switch {
		case !paired || key == "" || key != strings.TrimSpace(key) || value != strings.TrimSpace(value):
			return errors.New("each is key=value, with no space around the =")
		case s.isPlugin(), s.Name == GPU && option == allowSoftware, s.Name == NNAPI && strings.HasPrefix(option, libraryOption):
		default:
			return fmt.Errorf("they are for a plugin; gpu takes only %s, and nnapi only %sPATH", allowSoftware, libraryOption)
		}
	}
	return nil
}

// CheckModels says what is wrong with the folder of models.
func (s Spec) CheckModels() error {
	if s.Models != "" && !s.isPlugin() {
		return errors.New("compiled models need their vendor's plugin; set delegate to its path")
	}
	return nil
}

// forms lists those to offer the delegate a network in, the most promising first.
func (s Spec) forms(library *models.Library, id models.ID) []models.Form {
	liked := []models.Form{models.Full, models.Float}
	switch {
	case s.Models != "":
		return []models.Form{ExportForm(library, id)}
	case s.floatOnly || library.Options().Form == models.Float:
		return []models.Form{models.Float}
	case s.Name == GPU:
		liked = []models.Form{models.Half, models.Float}
	}
	return slices.DeleteFunc(liked, func(f models.Form) bool { return !slices.Contains(library.Accurate(id), f) })
}
