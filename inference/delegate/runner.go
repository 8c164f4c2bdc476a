package delegate

import (
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	"lintel/inference/litert"
	"lintel/inference/models"
)

const (
	// A size that comes up this often is a camera's, and worth compiling for.
	recurring = 4
	// mostShapes bounds the memory that a device and a Runner's records take.
	mostShapes = 64
	// settling is how long after a start, when a board is at its busiest, the networks are first timed.
	settling = 5 * time.Minute
)

// Options say how a Runner works.
type Options struct {
	Spec
	// Wait holds a run back until the delegate has been tried for its network.
	// Otherwise Keep does the trying, and meanwhile the CPU does the work.
	Wait bool
	// Log, if set, gets whatever the driver prints.
	Log io.Writer
	// Patience is how long the delegate may take to load a network, and Settling
	// how long Keep waits before it times the networks. Zero is the usual time.
	Patience, Settling time.Duration
}

// Runner hands networks to a delegate that has proved itself on them. It is safe for concurrent use.
type Runner struct {
	ctx     context.Context
	stop    context.CancelFunc
	library *models.Library
	options Options
	// niceness is that of the child that times the networks.
	niceness int
	// wake tells Keep that there is a network to try, or a fault to report.
	wake chan struct{}
	// loading is held against runs while the worker is busy with a trial.
	loading sync.RWMutex

	mu sync.Mutex
	// spec is what Auto came to, and tuning is why.
	spec   Spec
	tuning *Tuning
	worker *worker
	device string
	// lost is why the delegate has been given up.
	lost   error
	places []*place
}

// place is what is known of a network at one size.
type place struct {
	shape models.Shape
	runs  int
	outcome
}

// outcome has, once a network is tried, either its form on the delegate or a refusal.
type outcome struct {
	form    models.Form
	trial   trial
	refusal error
}

// NewRunner starts nothing until a network is to be tried. Cancelling ctx ends its child.
func NewRunner(ctx context.Context, library *models.Library, options Options) *Runner {
	options.Patience, options.Settling = cmp.Or(options.Patience, loadPatience), cmp.Or(options.Settling, settling)
	r := &Runner{library: library, options: options, niceness: 10, spec: options.Spec, wake: make(chan struct{}, 1)}
	r.ctx, r.stop = context.WithCancel(ctx)
	for _, id := range library.Networks() {
		if !library.Resizable(id) {
			r.places = append(r.places, &place{shape: library.Usual(id), runs: recurring})
		}
	}
	if options.IsAuto() {
		r.adopt(Recall(library))
	}
	return r
}

// adopt follows a tuning, which may be nil.
func (r *Runner) adopt(t *Tuning) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.spec, r.tuning = (Spec{Name: CPU}), t; t != nil {
		r.library.Choose(t.Choices())
		r.spec.Name = t.Delegate()
	}
}

// Run has the delegate fill n's outputs from its pixels, and reports whether
// it did. If not, the caller runs n itself.
func (r *Runner) Run(shape models.Shape, n *litert.Network) bool {
	p, due := r.count(shape)
	switch {
	case due && r.options.Wait:
		r.try(p)
	case due:
		r.rouse()
	}
	if r.options.Wait {
		r.loading.RLock()
	} else if !r.loading.TryRLock() {
		return false
	}
	defer r.loading.RUnlock()

	r.mu.Lock()
	w, ready, trial := r.worker, p.form != "" && r.lost == nil, p.trial
	r.mu.Unlock()
	if !ready {
		return false
	}
	outputs, err := w.run(shape, n.Pixels(), trial)
	if err != nil {
		r.giveUp(err)
		return false
	}
	for i, output := range outputs {
		copy(n.Output(i), output)
	}
	return true
}

// count notes a run, and reports whether it is time to try that network.
func (r *Runner) count(shape models.Shape) (p *place, due bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.places {
		if p.shape == shape {
			p.runs = min(p.runs+1, recurring)
			return p, r.due(p)
		}
	}
	if p = (&place{shape: shape, runs: 1}); len(r.places) < mostShapes {
		r.places = append(r.places, p)
	}
	return p, false
}

func (r *Runner) due(p *place) bool {
	return p.runs >= recurring && p.form == "" && p.refusal == nil && r.lost == nil && len(r.forms(p.shape.ID)) > 0
}

// forms lists those that the delegate is to be offered a network in.
func (r *Runner) forms(id models.ID) []models.Form {
	switch {
	case r.spec.Name == CPU:
		return nil
	case r.tuning != nil:
		return r.tuning.delegated(id)
	}
	return r.spec.forms(r.library, id)
}

// giveUp leaves every network to the CPU from now on.
func (r *Runner) giveUp(why error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lost = cmp.Or(r.lost, why); r.worker != nil {
		r.worker.kill()
	}
	r.rouse()
}

func (r *Runner) rouse() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// Close ends the child.
func (r *Runner) Close() {
	r.stop()
	r.loading.Lock()
	defer r.loading.Unlock()
	if r.worker != nil {
		r.worker.close()
	}
}
