package delegate

import (
	"errors"

	"lintel/inference/models"
)

// try offers the delegate a network, if that is still due.
func (r *Runner) try(p *place) {
	r.loading.Lock()
	defer r.loading.Unlock()
	form, err := r.offer(p)
	// Drivers are least sure of their fp16 and int8, so one that crashes on those gets a second chance.
	if errors.Is(err, errCrashed) && form != "" && form != models.Float && r.startOverInFloat() {
		_, err = r.offer(p)
	}
	if err != nil {
		r.giveUp(err)
	}
}

// offer tries one form after another. An error means that the delegate is lost, and form is what it was given last.
func (r *Runner) offer(p *place) (form models.Form, err error) {
	r.mu.Lock()
	due, w, spec, forms := r.due(p), r.worker, r.spec, r.forms(p.shape.ID)
	r.mu.Unlock()
	if !due {
		return "", nil
	}
	if w == nil {
		var device string
		if w, device, err = openWorker(r.ctx, r.library, spec, r.options.Log, r.options.Patience); err != nil {
			return "", err
		}
		r.mu.Lock()
		r.worker, r.device = w, device
		r.mu.Unlock()
	}
	var outcome outcome
	for _, form = range forms {
		if outcome.trial, err = w.load(p.shape, form, r.options.Patience); err == nil {
			outcome.form, outcome.refusal = form, nil
			break
		} else if errors.As(err, new(lostError)) {
			return form, err
		} else if !errors.As(outcome.refusal, new(wrongError)) {
			outcome.refusal = err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	p.outcome = outcome
	return form, nil
}

// startOverInFloat forgets the worker and all that it held, unless the forms are not ours to choose.
func (r *Runner) startOverInFloat() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tuning != nil || r.spec.Models != "" {
		return false
	}
	r.worker.close()
	r.worker, r.spec.floatOnly = nil, true
	for _, p := range r.places {
		p.outcome = outcome{}
	}
	return true
}
