package main

import (
	"context"
	"runtime"

	"lintel/inference"
)

// eachFile works on all the items at once and finishes them in order. An item
// that fails at either step is reported, and stops no other.
func eachFile[Item, Out any](
	ctx context.Context, a *app, engines *inference.Pool, items []Item, path func(Item) string,
	work func(*inference.Engine, Item) (Out, error), finish func(file string, out Out) error,
) error {
	type attempt struct {
		out Out
		err error
	}
	// With no slot to spare, Go interrupts every call into LiteRT to free one.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1))
	var refused error
	step := a.out.progress("files", len(items))
	err := inference.Map(ctx, engines, items,
		func(engine *inference.Engine, item Item) (attempt, error) {
			out, err := work(engine, item)
			return attempt{out, err}, ctx.Err()
		},
		func(item Item, try attempt) error {
			if try.err == nil {
				try.err = finish(path(item), try.out)
			}
			if try.err != nil {
				a.out.refuse(path(item), try.err)
				refused = errRefused
			}
			step()
			return nil
		})
	if err != nil {
		return err
	}
	return refused
}
