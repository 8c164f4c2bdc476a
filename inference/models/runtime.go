package models

import (
	"archive/zip"
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

const (
	// RuntimeVersion is LiteRT's.
	RuntimeVersion = "2.4.1"

	coreLibrary = "libLiteRt.so"
	gpuLibrary  = "libLiteRtWebGpuAccelerator.so"
)

func runtimeFolder(arch string) string { return "litert-" + RuntimeVersion + "-" + arch }

// findRuntime returns the path of one of LiteRT's libraries: the one that was
// installed with the program, or else the cache's, which it fetches if need be.
func findRuntime(ctx context.Context, options Options, library string) (string, error) {
	places := []string{options.CacheDir}
	if program, err := os.Executable(); err == nil {
		places = []string{filepath.Join(program, "../../lib/lintel"), options.CacheDir}
	}
	for _, place := range places {
		if file, err := openChecked(filepath.Join(place, runtimeFolder(runtime.GOARCH), library)); err == nil {
			return file.Name(), file.Close()
		}
	}
	folder, err := InstallRuntime(ctx, options.Mirror, runtime.GOARCH, options.CacheDir)
	return filepath.Join(folder, library), err
}

// InstallRuntime puts LiteRT and its licence, for an architecture, in a folder
// of their own under dir, and returns that folder.
func InstallRuntime(ctx context.Context, mirror, arch, dir string) (string, error) {
	w, err := wheelFor(arch)
	if err != nil {
		return "", err
	}
	archive := sync.OnceValues(func() (*zip.Reader, error) {
		content, err := w.fetch(ctx, mirror)
		if err != nil {
			return nil, err
		}
		return zip.NewReader(bytes.NewReader(content), int64(len(content)))
	})
	member := func(name string) ([]byte, error) {
		files, err := archive()
		if err != nil {
			return nil, err
		}
		return fs.ReadFile(files, name)
	}
	folder := filepath.Join(dir, runtimeFolder(arch))
	for _, library := range []string{gpuLibrary, coreLibrary} {
		file, err := cached(ctx, filepath.Join(folder, library), func() ([]byte, error) {
			licence, err := member("ai_edge_litert-" + RuntimeVersion + ".dist-info/licenses/LICENSE")
			if err != nil {
				return nil, err
			}
			if err := os.WriteFile(filepath.Join(folder, "LICENSE"), licence, 0o644); err != nil {
				return nil, unwritable(err)
			}
			return member("ai_edge_litert/" + library)
		})
		if err != nil {
			return "", err
		}
		file.Close()
	}
	return folder, nil
}
