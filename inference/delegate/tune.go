package delegate

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"lintel/inference/litert"
	"lintel/inference/models"
)

// A delegate whose trial run took this many times the CPU's is not timed further.
const hopeless = 5

// Tune times each way of running each network on this board, and remembers the
// best for Recall. It calls step after each network's ways on the CPU.
func Tune(ctx context.Context, library *models.Library, step func()) (*Tuning, error) {
	t := tuner{library: library, holders: map[models.ID]*entrant{}}
	for _, id := range library.Networks() {
		if err := t.onCPU(ctx, library.Usual(id)); err != nil {
			return nil, fmt.Errorf("timing %s: %w", id, err)
		}
		step()
	}
	var tuning Tuning
	// One delegate serves all the networks that it wins, so the one that saves most is kept.
	var winners []*entrant
	for _, name := range []string{NNAPI, GPU} {
		won, err := t.onDelegate(ctx, Spec{Name: name})
		if errors.Is(err, errCrashed) {
			won, err = t.onDelegate(ctx, Spec{Name: name, floatOnly: true})
		}
		if err != nil {
			tuning.Absent = append(tuning.Absent, fmt.Sprintf("%s: %v", name, err))
		} else if t.saving(won) > t.saving(winners) {
			winners = won
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for _, e := range winners {
		e.Chosen = true
	}
	for _, id := range library.Networks() {
		t.holders[id].Chosen = true
		for _, e := range t.entrants {
			if e.ID == id {
				tuning.Timings = append(tuning.Timings, e.Timing)
			}
		}
	}
	return &tuning, tuning.save(library)
}

type tuner struct {
	library  *models.Library
	entrants []*entrant
	// holders are the best on the CPU.
	holders map[models.ID]*entrant
}

func (t *tuner) enter(shape models.Shape, delegate string, choice models.Choice) *entrant {
	e := &entrant{Timing: Timing{Shape: shape, Choice: choice, Delegate: delegate}, clock: unix.CLOCK_MONOTONIC}
	t.entrants = append(t.entrants, e)
	return e
}

func (t *tuner) onCPU(ctx context.Context, shape models.Shape) error {
	holder, err := t.bestForm(ctx, shape)
	if err != nil {
		return err
	}
	alone := holder
	for threads := 2; threads <= min(4, runtime.NumCPU()); threads *= 2 {
		e := t.enter(shape, CPU, models.Choice{Form: holder.Form, Threads: threads})
		n, err := t.load(ctx, e)
		if err != nil {
			return err
		}
		won, err := e.challenge(ctx, holder, alone, unix.CLOCK_PROCESS_CPUTIME_ID)
		if n.Close(); err != nil {
			return err
		} else if won {
			holder = e
		}
	}
	t.holders[shape.ID] = holder
	return nil
}

// bestForm races the forms on one thread, by the thread's own clock, which other work does not advance.
func (t *tuner) bestForm(ctx context.Context, shape models.Shape) (*entrant, error) {
	var field []*entrant
	for _, form := range t.library.Forms(shape.ID) {
		e := t.enter(shape, CPU, models.Choice{Form: form, Threads: 1})
		e.clock = unix.CLOCK_THREAD_CPUTIME_ID
		n, err := t.load(ctx, e)
		if err == nil {
			defer n.Close()
		}
		// Only fp16 depends on the processor for whether it works, and for what it answers.
		if err == nil && form == models.Half {
			err = t.checkHalf(ctx, shape, n)
		}
		switch {
		case err == nil:
			field = append(field, e)
		case form == models.Half && field != nil:
			e.Dropped = err.Error()
		default:
			return nil, err
		}
	}
	if err := race(ctx, field...); err != nil {
		return nil, err
	}
	holder := field[0]
	for _, e := range field[1:] {
		if e.faster(holder.pace) {
			holder = e
		}
	}
	return holder, nil
}

func (t *tuner) checkHalf(ctx context.Context, shape models.Shape, n *litert.Network) error {
	if !n.Accelerated() {
		return errors.New("this processor has no fp16 arithmetic")
	}
	reference, err := t.library.LoadAs(ctx, shape, models.Choice{Form: models.Float})
	if err != nil {
		return err
	}
	defer reference.Close()
	_, err = check(reference, n, shape, models.Half)
	return err
}

func (t *tuner) load(ctx context.Context, e *entrant) (*litert.Network, error) {
	n, err := t.library.LoadAs(ctx, e.Shape, e.Choice)
	if err != nil {
		return nil, err
	}
	copy(n.Pixels(), Drawing(e.Width, e.Height, 0.7, 1).Pix)
	e.run = n.Run
	return n, nil
}

// challenge reports whether e beats the holder, without costing the cores much more than alone does.
func (e *entrant) challenge(ctx context.Context, holder, alone *entrant, clocks ...int32) (won bool, err error) {
	if err := race(ctx, e); err != nil || !e.faster(holder.pace) {
		return false, err
	}
	if err := e.weigh(clocks...); err != nil {
		return false, err
	}
	if !e.frugal(alone.pace) {
		e.Dropped = fmt.Sprintf("it takes %.1f times the processor time", float64(e.processor)/float64(alone.processor))
	}
	return e.Dropped == "", nil
}

// onDelegate returns the ways in which a delegate beats the CPU, at most one for each network.
func (t *tuner) onDelegate(ctx context.Context, spec Spec) (winners []*entrant, err error) {
	w, _, err := openWorker(ctx, t.library, spec, nil, loadPatience)
	if err != nil {
		return nil, err
	}
	defer w.close()
	for _, id := range t.library.Networks() {
		shape, onCPU := t.library.Usual(id), t.holders[id]
		holder, pixels := onCPU, Drawing(shape.Width, shape.Height, 0.7, 1).Pix
		for _, form := range spec.forms(t.library, id) {
			if !slices.Contains(t.library.Proven(id), form) {
				continue
			}
			e, won := t.enter(shape, spec.Name, models.Choice{Form: form, Threads: 1}), false
			trial, err := w.load(shape, form, loadPatience)
			if e.Milliseconds = milliseconds(trial.Took); err == nil && trial.Took < hopeless*holder.best() {
				e.run = func() error { _, err := w.run(shape, pixels, trial); return err }
				won, err = e.challenge(ctx, holder, onCPU, unix.CLOCK_PROCESS_CPUTIME_ID, processClock(w.process.Process.Pid))
			}
			if err != nil {
				e.Dropped = err.Error()
			}
			if errors.As(err, new(lostError)) {
				return nil, err
			} else if won {
				holder = e
			}
		}
		if holder != onCPU {
			winners = append(winners, holder)
		}
	}
	return winners, nil
}

func (t *tuner) saving(winners []*entrant) (sum time.Duration) {
	for _, e := range winners {
		sum += t.holders[e.ID].best() - e.best()
	}
	return sum
}
