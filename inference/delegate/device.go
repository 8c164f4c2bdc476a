package delegate

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"lintel/inference/delegate/nnapi"
	"lintel/inference/litert"
	"lintel/inference/models"
)

// device is an accelerator, as the child process sees it.
type device struct {
	name    string
	compile func(model []byte, form models.Form) (network, error)
}

func openDevice(ctx context.Context, library *models.Library, spec Spec) (d device, err error) {
	var accelerator *litert.Accelerator
	switch spec.Name {
	case NNAPI:
		return openNNAPI(spec)
	case GPU:
		if d.name, err = vulkanDevice(slices.Contains(spec.Options, allowSoftware)); err == nil {
			accelerator, err = library.GPU(ctx)
		}
	default:
		d.name = filepath.Base(spec.Name)
		accelerator, err = library.Runtime().Plugin(spec.Name, spec.Options)
	}
	d.compile = func(model []byte, form models.Form) (network, error) {
		return library.Runtime().LoadBytes(model, litert.Options{Accelerator: accelerator, Half: form == models.Half})
	}
	return d, err
}

func openNNAPI(spec Spec) (device, error) {
	path := nnapi.UsualLibrary
	for _, option := range spec.Options {
		path = strings.TrimPrefix(option, libraryOption)
	}
	devices, err := nnapi.Open(path)
	if err != nil {
		return device{}, err
	}
	return device{devices.Name(), func(model []byte, _ models.Form) (network, error) { return devices.Load(model) }}, nil
}

// load compiles a model, and refuses one that would stay on the CPU.
func (d device) load(model []byte, form models.Form) (network, error) {
	n, err := d.compile(model, form)
	if err != nil {
		return nil, err
	}
	if taken, _ := n.Delegated(); taken == 0 {
		n.Close()
		return nil, errors.New("it takes none of the operators")
	}
	return n, nil
}
