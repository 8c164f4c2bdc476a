package models

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"time"

	"lintel/download"
)

const pipTimeLimit = 20 * time.Minute

// wheel is the Python package in which Google publishes LiteRT for Linux. The
// libraries in it need no Python. Its Path is where a mirror keeps it.
type wheel struct {
	download.File
	platform string
}

func wheelFor(arch string) (w wheel, err error) {
	switch arch {
	case "amd64":
		w.platform, w.SHA256, w.Size = "manylinux_2_27_x86_64", "959d893e031072c6eb24bbab139c894ab942bb6c98e689232eaf580dbab868d0", 21121666
	case "arm64":
		w.platform, w.SHA256, w.Size = "manylinux_2_27_aarch64", "7f6ee881bf23762b383303c43c87e3beafa3614be827a637b1c8e1b43c06974a", 16582530
	default:
		return w, fmt.Errorf("LiteRT is not published for %s, only for arm64 and amd64; use a 64-bit system", arch)
	}
	w.Path = fmt.Sprintf("litert/ai_edge_litert-%s-cp311-cp311-%s.whl", RuntimeVersion, w.platform)
	return w, nil
}

// fetch returns the checked wheel, from the mirror if that has it, or else through pip.
func (w wheel) fetch(ctx context.Context, mirror string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "lintel-wheel")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	var mirrorsFault error
	if mirror != "" {
		local, err := download.Fetcher{Dir: dir, Mirror: mirror}.Get(ctx, w.File)
		if err == nil {
			return os.ReadFile(local)
		} else if !errors.Is(err, fs.ErrNotExist) {
			mirrorsFault = err
		}
	}
	if err := w.pip(ctx, dir); err != nil {
		return nil, errors.Join(mirrorsFault, err)
	}
	return os.ReadFile(filepath.Join(dir, path.Base(w.Path)))
}

func (w wheel) pip(ctx context.Context, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, pipTimeLimit)
	defer cancel()
	pip := exec.CommandContext(ctx, "python3", "-m", "pip", "download", "--quiet", "--no-input", "--disable-pip-version-check", "--no-cache-dir",
		"--no-deps", "--only-binary", ":all:", "--python-version", "3.11", "--platform", w.platform, "--dest", dir, "ai-edge-litert=="+RuntimeVersion)
	// Python looks for modules in its working folder, so give it an empty one.
	pip.Dir, pip.WaitDelay = dir, time.Second
	if output, err := pip.CombinedOutput(); err != nil {
		lines := bytes.Split(bytes.TrimSpace(output), []byte("\n"))
		return fmt.Errorf("cannot get LiteRT through pip: %w %s; install pip if it is missing (apt install python3-pip), "+
			"or without a network set LINTEL_MIRROR to a folder that `lintel setup --offline` has filled", cmp.Or(ctx.Err(), err), lines[len(lines)-1])
	}
	if err := w.Check(filepath.Join(dir, path.Base(w.Path))); err != nil {
		return fmt.Errorf("pip did not fetch the pinned %s: %w", path.Base(w.Path), err)
	}
	return nil
}
