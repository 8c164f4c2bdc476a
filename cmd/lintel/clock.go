package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"lintel/agent/api"
)

func (a *app) clockCommand() *cobra.Command {
	show := func(c api.Clock, err error) error {
		trust := "not trusted; if it is right, run `lintel clock confirm`"
		if c.Trusted {
			trust = "confirmed by " + string(c.Source) + " until the next boot"
		}
		return a.done(err, c, "%s (%s): %s", c.Time.Format(dayAndTime), c.Zone, trust)
	}
	c := a.simple("clock", "Show the site's time, and whether doors trust it", func(ctx context.Context, _ []string) error {
		return show(ask(ctx, a, api.GetClock, api.None{}))
	})
	c.Args = cobra.NoArgs
	c.AddCommand(a.simple("confirm", "Say that the clock is right, which holds until the next boot", func(ctx context.Context, _ []string) error {
		client, err := a.hold(ctx)
		if err != nil {
			return err
		}
		return show(api.ConfirmClock.Call(ctx, client, api.Confirmation{Time: time.Now()}))
	}))
	return c
}
