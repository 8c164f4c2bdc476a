package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"

	"lintel/agent/api"
	"lintel/agent/config"
	"lintel/agent/updates"
	"lintel/firmware/update"
)

// handOver has an installed bundle run the command, if it is newer than this
// program. A version on trial is not left to judge itself.
func handOver(args []string) {
	if err := update.Here().HandOver(release, args, len(args) > 1 && args[1] == "update"); err != nil {
		fmt.Fprintln(os.Stderr, "lintel:", err)
	}
}

func (a *app) updateCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "update [FILE|URL]",
		Short: "Install a signed bundle, and go back if it is not healthy",
		Long: `Install a signed bundle beside the running version, and restart the service with
it. If it is not healthy in time, the version before it runs again. With no
bundle named, it is the one at update.feed. The key is /etc/lintel/update.pub.`,
		Args: needs(0, 1),
		RunE: a.action(func(ctx context.Context, args []string) error {
			place := cmp.Or(append(args, a.config.Update.Feed.Reveal())...)
			if place == "" {
				return usageError{errors.New("name a bundle, or set update.feed in the configuration")}
			}
			return a.update(ctx, place)
		}),
	}
	c.AddCommand(
		&cobra.Command{Use: "status", Short: "Show how the latest update stands, and what the feed offers", Args: needs(0, 0), RunE: a.action(a.updateStatus)},
		// The rest are for lintel-update@.service.
		staysRoot(&cobra.Command{Use: "serve", Hidden: true, Args: needs(0, 0), RunE: a.action(a.serveUpdate)}),
		&cobra.Command{Use: "vitals", Hidden: true, Args: needs(0, 0), RunE: a.action(a.printVitals)},
		&cobra.Command{Use: "recover", Hidden: true, Args: needs(0, 0), RunE: func(c *cobra.Command, _ []string) error {
			// No fault of the configuration may stand in its way.
			a.began, a.log = true, slog.Default()
			a.config, _ = config.Load(os.DevNull)
			return a.updater().Recover(c.Context())
		}},
	)
	return c
}

func (a *app) update(ctx context.Context, place string) error {
	home := update.Here()
	bundle, err := update.Fetch(ctx, place)
	if err != nil {
		return err
	}
	defer bundle.Close()
	a.out.note("sending the bundle to the updater")
	p, err := home.Submit(ctx, bundle)
	if err != nil {
		return err
	}
	a.out.note("%s is on trial, for %s at most; that goes on if you leave", p.Version, a.config.Update.Trial().Limit)
	for began := p.Began; p.UnderWay(); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
		if p = home.Progress(); !p.Began.Equal(began) {
			return errors.New("the update has ended, and another has begun; see `lintel update status`")
		}
	}
	if a.out.result(p, "%s", describeUpdate(p)); p.Stage != update.Installed {
		return errRefused
	}
	return nil
}

func describeUpdate(p update.Progress) string {
	version := cmp.Or(p.Version, "a bundle")
	return map[update.Stage]string{
		"":               "none",
		update.Verifying: version + " is being fetched and checked",
		update.OnTrial:   version + " is on trial",
		update.GoingBack: version + " has failed, and Lintel is going back: " + plain(p.Reason),
		update.Installed: version + " is installed",
		update.WentBack:  version + " failed, and Lintel went back: " + plain(p.Reason),
		update.Refused:   version + " was refused: " + plain(p.Reason),
	}[p.Stage]
}

func (a *app) updateStatus(ctx context.Context, _ []string) error {
	desk := updates.New(updates.Options{
		Home: update.Here(), Running: update.Running(release), KeyFile: a.config.Update.Keys(), Feed: a.config.Update.Feed, Log: slog.New(slog.DiscardHandler),
	})
	_ = desk.Check(ctx) // Having no feed is no fault.
	s := desk.Status()
	var rows table
	rows.add("Version", "%s, for %s on %s", s.Running.Version, s.Running.System, s.Running.Arch)
	rows.add("Update", "%s", describeUpdate(s.Last))
	if s.Feed.Set {
		rows.add("Feed", "%s", cmp.Or(plain(s.Feed.Fault), "offers "+cmp.Or(s.Feed.Offers, "nothing newer")))
	}
	if s.Unavailable != "" {
		rows.add("Note", "%s", s.Unavailable)
	}
	a.out.result(s, "%s", rows)
	return nil
}

func (a *app) updater() *update.Updater {
	return &update.Updater{
		Home: update.Here(), Running: update.Running(release), KeyFile: a.config.Update.Keys(), Trial: a.config.Update.Trial(),
		SettingsFile: config.File(a.configFile), Service: update.Unit{DataDir: string(a.config.DataDir)}, Log: a.log,
	}
}

func (a *app) serveUpdate(ctx context.Context, _ []string) error {
	conn, err := net.FileConn(os.Stdin)
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		return errors.Join(errors.New("this command is for lintel-update.socket to start"), err)
	}
	defer socket.Close()
	return a.updater().Serve(ctx, socket)
}

func (a *app) printVitals(ctx context.Context, _ []string) error {
	daemon, err := api.Dial(ctx, string(a.config.DataDir))
	if err != nil {
		return err
	}
	defer daemon.Close()
	v, err := api.GetVitals.Call(ctx, daemon, api.None{})
	return a.done(err, v, "%+v", v)
}
