package capture

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"lintel/capture/wire"
	"lintel/face"
)

// Step is a stage on the way to a camera's first frame.
type Step = wire.Step

// The steps, in their order.
const (
	StepAddress = wire.Address
	StepConnect = wire.Connect
	StepSignIn  = wire.SignIn
	StepStream  = wire.Stream
	StepDecode  = wire.Decode
)

// Longer than a connection may take, so that a silent camera is named as such.
const probeTimeout = 15 * time.Second

// ProbeError says at which step a connection test failed. It holds no secret.
type ProbeError struct {
	Step Step
	Err  error
}

func (e *ProbeError) Error() string { return string(e.Step) + ": " + e.Err.Error() }

func (e *ProbeError) Unwrap() error { return e.Err }

// Probe tries a source once, and returns its first frame. It gives up after
// StartTimeout, here 15 s by default. Its error is ctx's, or a *ProbeError.
func Probe(ctx context.Context, source Source, options Options) (face.Frame, error) {
	job, err := source.job()
	if err == nil && job.Kind == wire.Loop {
		err = checkFile(job.Target)
	}
	if err != nil {
		return face.Frame{}, &ProbeError{StepAddress, err}
	}
	options.StartTimeout = cmp.Or(options.StartTimeout, probeTimeout)
	frame, err := firstFrame(ctx, job, options.withDefaults())
	if err == nil || ctx.Err() != nil {
		return frame, ctx.Err()
	}
	step := StepDecode
	if fault, ok := errors.AsType[*wire.Fault](err); ok {
		step = cmp.Or(fault.Step, step)
	}
	return face.Frame{}, &ProbeError{step, err}
}

func firstFrame(ctx context.Context, job wire.Job, options Options) (face.Frame, error) {
	slots, err := newSlots(1)
	if err != nil {
		return face.Frame{}, err
	}
	defer freeSlots(slots)
	child, err := startChild(ctx, job, slots, nil, options)
	if err != nil {
		return face.Frame{}, err
	}
	defer child.stop()
	child.lend(0)
	report, err := child.next(options.StartTimeout)
	if err != nil {
		return face.Frame{}, err
	}
	image := slots[0].image(report)
	image.Pix = bytes.Clone(image.Pix)
	return face.Frame{Image: image, Time: time.Now()}, nil
}
