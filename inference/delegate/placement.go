package delegate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lintel/inference/models"
)

// Placement is what runs a network now. A network that takes any size has none until it has run.
type Placement struct {
	models.Shape
	models.Choice
	// Delegate is cpu, gpu, nnapi or a plugin's path.
	Delegate string `json:"delegate"`
	Device   string `json:"device,omitempty"`
	// Taken is how many of the Operators the delegate runs. The CPU runs the rest.
	Taken     int `json:"operators_delegated,omitempty"`
	Operators int `json:"operators,omitempty"`
	// Gap is how far the delegate's answers were from the CPU's when it was tried.
	Gap float64 `json:"gap,omitempty"`
	// Reason is why the delegate does not run it.
	Reason string `json:"reason,omitempty"`
}

// Way is such as "cpu, dynamic" or "gpu (V3D 7.1), fp16, 80 of 81 operators".
func (p Placement) Way() string {
	switch {
	case p.Delegate == CPU && p.Reason != "":
		return fmt.Sprintf("%s (%s)", way(CPU, p.Choice), p.Reason)
	case p.Delegate == CPU:
		return way(CPU, p.Choice)
	case p.Delegate == GPU || p.Delegate == NNAPI:
		p.Device = fmt.Sprintf("%s (%s)", p.Delegate, p.Device)
	}
	return fmt.Sprintf("%s, %d of %d operators", way(p.Device, p.Choice), p.Taken, p.Operators)
}

func way(delegate string, c models.Choice) string {
	if c.Threads > 1 {
		return fmt.Sprintf("%s, %s, %d threads", delegate, c.Form, c.Threads)
	}
	return fmt.Sprintf("%s, %s", delegate, c.Form)
}

// Placements lists every network, at each size that it has run at.
func (r *Runner) Placements() (all []Placement) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, id := range r.library.Networks() {
		before := len(all)
		for _, p := range r.places {
			if p.shape.ID == id {
				all = append(all, r.placement(p))
			}
		}
		if len(all) == before {
			all = append(all, r.placement(&place{shape: models.Shape{ID: id}}))
		}
	}
	return all
}

func (r *Runner) placement(p *place) Placement {
	onCPU := Placement{Shape: p.shape, Choice: r.library.Choice(p.shape.ID), Delegate: CPU}
	switch {
	case len(r.forms(p.shape.ID)) == 0:
	case r.lost != nil:
		onCPU.Reason = "the delegate failed"
	case p.refusal != nil:
		onCPU.Reason = p.refusal.Error()
	case p.form == "":
		onCPU.Reason = "the delegate has yet to be tried"
	default:
		return Placement{
			Shape: p.shape, Choice: models.Choice{Form: p.form, Threads: 1}, Delegate: r.spec.Name, Device: r.device,
			Taken: p.trial.Taken, Operators: p.trial.Operators, Gap: p.trial.Gap,
		}
	}
	return onCPU
}

// Fault is nil unless the delegate is missing, lost, wrong, or takes no network
// at all. It is no fault that it takes only some: few devices take them all.
func (r *Runner) Fault() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	why := r.lost
	var wrong []string
	var refusal, mistake error
	for _, p := range r.places {
		if refusal = cmp.Or(refusal, p.refusal); errors.As(p.refusal, new(wrongError)) {
			wrong, mistake = append(wrong, p.shape.String()), cmp.Or(mistake, p.refusal)
		}
	}
	switch {
	case why != nil:
	case wrong != nil:
		return fmt.Errorf("the CPU runs %s in place of %s: %w", strings.Join(wrong, ", "), r.spec.Name, mistake)
	case refusal != nil && !slices.ContainsFunc(r.places, func(p *place) bool { return p.form != "" }):
		why = refusal
	default:
		return nil
	}
	return fmt.Errorf("the CPU runs every network in place of %s: %w", r.spec.Name, why)
}
