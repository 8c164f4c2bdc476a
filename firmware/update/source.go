package update

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"lintel/download"
)

// Fetch opens a bundle that is a file, or has an http or https address.
func Fetch(ctx context.Context, place string) (io.ReadCloser, error) {
	address := &url.URL{Scheme: "file", Path: place}
	if strings.Contains(place, "://") {
		var err error
		if address, err = url.Parse(place); err != nil { // Its text would show any password.
			return nil, errors.New("the bundle's address is not valid")
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	f := &fetched{ctx: ctx, cancel: cancel, stall: time.AfterFunc(patience, func() { cancel(fmt.Errorf("nothing arrived for %s", patience)) })}
	var err error
	if f.body, err = download.Open(ctx, address); err != nil {
		defer f.stop()
		return nil, fmt.Errorf("cannot get the bundle: %w", cmp.Or(context.Cause(ctx), err))
	}
	return f, nil
}

// fetched gives up on a server that has stalled.
type fetched struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	stall  *time.Timer
	body   io.ReadCloser
}

func (f *fetched) Read(p []byte) (int, error) {
	f.stall.Reset(patience)
	n, err := f.body.Read(p)
	return n, cmp.Or(context.Cause(f.ctx), err)
}

func (f *fetched) stop() {
	f.stall.Stop()
	f.cancel(nil)
}

func (f *fetched) Close() error {
	defer f.stop()
	return f.body.Close()
}
