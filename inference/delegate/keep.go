package delegate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Keep does a daemon's background work until ctx ends: it tries the delegate on
// each network as that comes up, and under Auto has a board timed that never was.
// It tells report the Fault, and calls reload when networks are to be loaded anew.
func (r *Runner) Keep(ctx context.Context, report func(error), reload func()) error {
	defer context.AfterFunc(ctx, r.stop)()
	var settled <-chan time.Time
	if r.options.IsAuto() && r.tuning == nil {
		settled = time.After(r.options.Settling)
	}
	var untuned error
	for {
		for p := r.next(); p != nil; p = r.next() {
			r.try(p)
		}
		// The child dies with the context, through no fault of the delegate's.
		if r.ctx.Err() == nil {
			report(cmp.Or(r.Fault(), untuned))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-r.wake:
		case <-settled:
			if err := r.tuneInBackground(); err != nil {
				untuned = fmt.Errorf("the networks could not be timed, so they run in the usual way; `lintel bench` tries again: %w", err)
			} else {
				reload()
			}
		}
	}
}

func (r *Runner) next() *place {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.places, r.due); i >= 0 {
		return r.places[i]
	}
	return nil
}

// tuneInBackground uses a child, which yields to the doors and takes its memory with it.
func (r *Runner) tuneInBackground() error {
	const patience = time.Hour
	if Recall(r.library) == nil {
		w, err := startWorker(r.ctx, r.options.Log)
		if err != nil {
			return err
		}
		defer w.close()
		_ = unix.Setpriority(unix.PRIO_PGRP, w.process.Process.Pid, r.niceness) // A sandbox may forbid it.
		if _, err := w.ask(request{Tune: new(r.library.Options())}, patience); err != nil {
			return err
		}
	}
	r.adopt(Recall(r.library))
	return nil
}
