package gpio

import (
	"context"
	"errors"
	"time"

	"github.com/warthog618/go-gpiocdev/uapi"
)

// How often an input's level is read: in case an edge was lost, and where the chip reports none.
const (
	recheckEvery = time.Second
	pollEvery    = 10 * time.Millisecond
)

// Change is a switch coming to rest.
type Change struct {
	Active bool
	// At is when its last bounce ended.
	At time.Time
}

// Input is a switch that Lintel watches.
type Input struct {
	edges     *Edges
	readEvery time.Duration
	initial   bool
	debounce  time.Duration
}

// OpenInput claims a switch's line.
func OpenInput(s Switch) (*Input, error) {
	in := &Input{readEvery: recheckEvery, debounce: s.debounce()}
	var err error
	if in.edges, err = openEdges(uapi.LineFlagEdgeBoth, s.Bias, s.Pin()); errors.Is(err, errNoEdges) {
		in.readEvery = pollEvery
		in.edges, err = openEdges(0, s.Bias, s.Pin())
	}
	if err != nil {
		return nil, err
	}
	// Until the bias has charged a long cable, an open switch reads as closed.
	time.Sleep(5 * time.Millisecond)
	if in.initial, err = in.read(); err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return in, nil
}

// Initial reports whether the switch was active when it was opened.
func (in *Input) Initial() bool { return in.initial }

// Run reports each change from Initial, until ctx ends or the chip fails. Then it closes the input.
func (in *Input) Run(ctx context.Context, changed func(Change)) error {
	defer in.Close()
	defer context.AfterFunc(ctx, func() { in.Close() })()
	d := debouncer{period: in.debounce, settled: in.initial, latest: Change{Active: in.initial}}
	for {
		deadline := time.Now().Add(in.readEvery)
		if due, pending := d.due(); pending && due.Before(deadline) {
			deadline = due
		}
		edge, err := in.edges.Next(deadline)
		if errors.Is(err, ErrQuiet) {
			edge.At = time.Now()
			edge.Active, err = in.read()
		}
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		if change, ok := d.see(Change{edge.Active, edge.At}); ok {
			changed(change)
		}
	}
}

func (in *Input) read() (bool, error) {
	values := uapi.LineValues{Mask: 1}
	err := in.edges.control(func(fd uintptr) error { return uapi.GetLineValues(fd, &values) })
	return values.Get(0) == 1, err
}

// Close gives the line up. It may be called again.
func (in *Input) Close() error { return in.edges.Close() }
