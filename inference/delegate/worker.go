package delegate

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"lintel/inference/models"
)

const (
	// loadPatience leaves a small board's driver time to compile its kernels.
	loadPatience = 2 * time.Minute
	// runPatience, and ten times what the run took in its trial, is the longest that a door waits.
	runPatience = time.Second
)

// lostError says why a worker is of no more use.
type lostError struct{ error }

func (e lostError) Unwrap() error { return e.error }

var errCrashed = errors.New("it crashed")

// wrongError is a network that failed its check.
type wrongError struct{ error }

// worker is a child process. It is safe for concurrent use, and does one thing at a time.
type worker struct {
	process  *exec.Cmd
	kill     context.CancelFunc
	ended    chan struct{}
	to, from *os.File

	mu       sync.Mutex
	requests *gob.Encoder
	replies  *gob.Decoder
	lost     error
}

// startWorker's child lives until ctx ends, at the latest. Its drivers' words go to log, which may be nil.
func startWorker(ctx context.Context, log io.Writer, env ...string) (*worker, error) {
	childsRequests, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childsRequests.Close()
	from, childsReplies, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, to.Close())
	}
	defer childsReplies.Close()

	ctx, kill := context.WithCancel(ctx)
	// This link holds even once an upgrade has replaced the file.
	process := exec.CommandContext(ctx, "/proc/self/exe", ChildCommand)
	process.Args[0], process.Env, process.ExtraFiles = os.Args[0], append(os.Environ(), env...), []*os.File{childsRequests, childsReplies}
	process.Stdout, process.Stderr = log, log
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := process.Start(); err != nil {
		kill()
		return nil, errors.Join(err, to.Close(), from.Close())
	}
	w := &worker{process: process, kill: kill, ended: make(chan struct{}), to: to, from: from, requests: gob.NewEncoder(to), replies: gob.NewDecoder(from)}
	go func() {
		_ = process.Wait() // ask reads how it ended.
		close(w.ended)
	}()
	return w, nil
}

// openWorker returns a worker that has the delegate's device open, and that device's name.
func openWorker(ctx context.Context, library *models.Library, spec Spec, log io.Writer, patience time.Duration) (*worker, string, error) {
	var env []string
	if spec.Name == GPU && !slices.Contains(spec.Options, allowSoftware) {
		env = append(env, hideSoftwareDrivers)
	}
	w, err := startWorker(ctx, log, env...)
	if err != nil {
		return nil, "", err
	}
	r, err := w.ask(request{Open: &openRequest{library.Options(), spec}}, patience)
	if err != nil {
		w.close()
		return nil, "", err
	}
	return w, r.Device, nil
}

func (w *worker) ask(q request, patience time.Duration) (r reply, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lost != nil {
		return r, w.lost
	}
	deadline := time.Now().Add(patience)
	if err = errors.Join(w.to.SetDeadline(deadline), w.from.SetDeadline(deadline), w.requests.Encode(q)); err == nil {
		err = w.replies.Decode(&r)
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		w.lost = lostError{fmt.Errorf("it hung for %s", patience.Round(100*time.Millisecond))}
	case err != nil && w.hasEnded(runPatience):
		w.lost = lostError{fmt.Errorf("%w (%s)", errCrashed, w.process.ProcessState)}
	case err != nil:
		w.lost = lostError{fmt.Errorf("it stopped making sense: %w", err)}
	case r.Wrong:
		return r, wrongError{errors.New(r.Error)}
	case r.Error != "":
		return r, errors.New(r.Error)
	default:
		return r, nil
	}
	w.kill()
	return r, w.lost
}

func (w *worker) load(shape models.Shape, form models.Form, patience time.Duration) (trial, error) {
	r, err := w.ask(request{Load: &loadRequest{shape, form}}, patience)
	return r.Trial, err
}

// run takes a network that did as t says in its trial.
func (w *worker) run(shape models.Shape, pixels []byte, t trial) ([][]float32, error) {
	r, err := w.ask(request{Run: &runRequest{shape, pixels}}, runPatience+10*t.Took)
	return r.Outputs, err
}

func (w *worker) hasEnded(within time.Duration) bool {
	select {
	case <-w.ended:
		return true
	case <-time.After(within):
		return false
	}
}

// close does not wait long, since a process that is stuck in a driver may never end.
func (w *worker) close() {
	w.kill()
	w.to.Close()
	w.from.Close()
	w.hasEnded(2 * time.Second)
}
