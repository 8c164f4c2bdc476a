// Package capture turns cameras and clips into frames. The decoding is done by
// lintel-capture, a child process that can be killed when it hangs, and frames
// cross from it in shared memory.
package capture

import (
	"cmp"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const programName = "lintel-capture"

// Options holds what cameras and clips share. The zero value is ready for use.
type Options struct {
	// Program is the child: by default lintel-capture beside the executable, else on PATH.
	Program string
	// Root is where the board and its cameras are looked up: / by default.
	Root fs.FS
	// Log receives the child's own output, scrubbed, at the debug level.
	Log *slog.Logger
	// OnHealth is called by Camera.Run on a change only: with the fault, or with
	// nil when frames flow again after one. It must not block.
	OnHealth func(err error)
	// StartTimeout is how long a camera's first frame, or any of a clip's, may take: 30 s by default.
	StartTimeout time.Duration
	// StallTimeout is how long a camera's later frames may take: 5 s by default.
	StallTimeout time.Duration
}

func (o Options) withDefaults() Options {
	if o.Program == "" {
		o.Program = defaultProgram()
	}
	if o.Root == nil {
		o.Root = os.DirFS("/")
	}
	if o.OnHealth == nil {
		o.OnHealth = func(error) {}
	}
	o.Log = cmp.Or(o.Log, slog.Default())
	o.StartTimeout = cmp.Or(o.StartTimeout, 30*time.Second)
	o.StallTimeout = cmp.Or(o.StallTimeout, 5*time.Second)
	return o
}

func defaultProgram() string {
	if self, err := os.Executable(); err == nil {
		if beside, err := exec.LookPath(filepath.Join(filepath.Dir(self), programName)); err == nil {
			return beside
		}
	}
	return programName
}
