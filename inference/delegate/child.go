package delegate

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"golang.org/x/sys/unix"

	"lintel/inference/litert"
	"lintel/inference/models"
)

// ChildCommand is the argument on which a program that uses this package must call Child.
const ChildCommand = "delegate"

// The pipes have descriptors of their own, because drivers print.
const requestsFD, repliesFD = 3, 4

// request has one of its fields set.
type request struct {
	Open *openRequest
	Tune *models.Options
	Load *loadRequest
	Run  *runRequest
}

type openRequest struct {
	Library models.Options
	Spec    Spec
}

type loadRequest struct {
	Shape models.Shape
	Form  models.Form
}

type runRequest struct {
	Shape  models.Shape
	Pixels []byte
}

type reply struct {
	Error string
	// Wrong is set if the error is errWrong.
	Wrong bool

	Device  string
	Trial   trial
	Outputs [][]float32
}

// trial is how a network did when it was loaded.
type trial struct {
	Taken, Operators int
	Gap              float64
	Took             time.Duration
}

type child struct {
	library  *models.Library
	spec     Spec
	device   device
	networks map[models.Shape]*watched
}

// Child answers the process that started this one, until that lets go.
func Child(ctx context.Context) error {
	runtime.LockOSThread() // Some drivers keep their state with the thread.
	unix.CloseOnExec(requestsFD)
	unix.CloseOnExec(repliesFD)
	requests, replies := gob.NewDecoder(os.NewFile(requestsFD, "requests")), gob.NewEncoder(os.NewFile(repliesFD, "replies"))
	c := child{networks: map[models.Shape]*watched{}}
	for {
		var q request
		if err := requests.Decode(&q); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("only Lintel itself runs this command: %w", err)
		}
		r, err := c.answer(ctx, q)
		if err != nil {
			r.Error, r.Wrong = err.Error(), errors.Is(err, errWrong)
		}
		if err := replies.Encode(r); err != nil {
			return err
		}
	}
}

func (c *child) answer(ctx context.Context, q request) (r reply, err error) {
	switch {
	case q.Run != nil:
		r.Outputs, err = c.networks[q.Run.Shape].answer(q.Run.Pixels)
	case q.Load != nil:
		r.Trial, err = c.load(ctx, *q.Load)
	case q.Open != nil:
		if c.library, err = models.Open(ctx, q.Open.Library); err == nil {
			c.spec = q.Open.Spec
			c.device, err = openDevice(ctx, c.library, c.spec)
			r.Device = c.device.name
		}
	default:
		if c.library, err = models.Open(ctx, *q.Tune); err == nil {
			_, err = Tune(ctx, c.library, func() {})
		}
	}
	return r, err
}

func (c *child) load(ctx context.Context, q loadRequest) (t trial, err error) {
	defer debug.FreeOSMemory()
	if old := c.networks[q.Shape]; old != nil {
		old.Close()
		delete(c.networks, q.Shape)
	}
	model, err := c.library.Model(ctx, q.Shape, q.Form)
	if err != nil {
		return t, err
	}
	reference, err := c.library.Runtime().LoadBytes(model, litert.Options{})
	if err != nil {
		return t, err
	}
	defer reference.Close()
	if c.spec.Models != "" {
		if model, err = readCompiled(c.spec.Models, q.Shape); err != nil {
			return t, err
		}
	}
	n, err := c.device.load(model, q.Form)
	if err != nil {
		return t, err
	}
	t.Taken, t.Operators = n.Delegated()
	_ = n.Run() // A driver may compile its kernels now, for longer than LiteRT waits.
	if t.Gap, err = check(reference, n, q.Shape, q.Form); err == nil {
		start := time.Now()
		err = n.Run()
		t.Took = time.Since(start)
	}
	if err == nil {
		c.networks[q.Shape], err = watch(n, q.Shape)
	}
	if err != nil {
		n.Close()
	}
	return t, err
}
