package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lintel/agent/api"
	"lintel/agent/event"
)

func (a *app) eventsCommand() *cobra.Command {
	var follow bool
	var last int
	c := &cobra.Command{
		Use:   "events",
		Short: "Print the latest events, or follow new ones",
		Args:  needs(0, 0),
		RunE: a.action(func(ctx context.Context, _ []string) error {
			if follow {
				return a.follow(ctx)
			}
			if last < 1 {
				return usageError{errors.New("--last must be 1 or more")}
			}
			events, err := ask(ctx, a, api.RecentEvents, last)
			for _, e := range events {
				a.printEvent(e)
			}
			return err
		}),
	}
	c.Flags().BoolVarP(&follow, "follow", "f", false, "print new events as they come, until stopped")
	c.Flags().IntVarP(&last, "last", "n", 20, "print this many")
	c.MarkFlagsMutuallyExclusive("follow", "last")
	return c
}

// follow outlasts the daemon's restarts.
func (a *app) follow(ctx context.Context) error {
	for told := false; a.out.failed == nil; {
		if client, err := api.Dial(ctx, string(a.config.DataDir)); err == nil {
			a.out.note("Following the daemon's events.")
			a.log.Debug("following ended", "error", client.Follow(ctx, a.printEvent))
			told = false
		} else if !told {
			a.out.note("Waiting for `lintel serve` to run on %s.", a.config.DataDir)
			told = true
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}

func (a *app) printEvent(e event.Event) {
	a.out.result(e, "%s  %s", e.Time.Local().Format(time.DateTime), describeEvent(e))
}

func describeEvent(e event.Event) string {
	var parts []string
	add := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	add("%-8s", e.Type)
	if e.Camera != "" {
		add("%s", plain(e.Camera))
	}
	if e.Fault != nil && e.Active {
		add("%s fault", e.Fault.Fault)
	} else if e.Fault != nil {
		add("%s fault ended", e.Fault.Fault)
	}
	if e.Sighting != nil {
		add("track %d", e.Track)
		if e.Person != nil {
			add("%s", plain(e.Person.Name))
		}
		if e.Type != event.Unusable {
			add("score %.2f  live %.2f", e.Score, e.Live)
		}
	}
	if e.Reason != "" {
		add("%s", plain(e.Reason))
	}
	return strings.Join(parts, "  ")
}
