package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lintel/agent/api"
	"lintel/agent/event"
	"lintel/agent/journal"
)

const usualEvents = 20

func (a *app) eventsCommand() *cobra.Command {
	var which journal.Selection
	c := &cobra.Command{
		Use:   "events",
		Short: "Print, follow, export or verify the journal's events",
		Example: `  lintel events --person Ada --since monday
  lintel events --door front --type granted,denied --follow
  lintel events export --since 2027-01-01 --until 2027-01-31 > january.csv
  lintel events verify`,
		Args: cobra.NoArgs,
	}
	filter := a.filterFlags(c)
	c.RunE = a.action(func(ctx context.Context, _ []string) (err error) {
		if which.Filter, err = filter(); err != nil {
			return err
		}
		switch given := c.Flags().Changed("last"); {
		case given && which.Last < 1:
			return usageError{errors.New("--last must be 1 or more")}
		case which.Follow && !which.Until.IsZero():
			return usageError{errors.New("--follow has no end, so it takes no --until")}
		case given:
		case !which.Since.IsZero():
			which.Last = journal.All
		case !which.Follow:
			which.Last = usualEvents
		}
		if which.Follow {
			return a.follow(ctx, which)
		}
		return a.printEvents(ctx, which)
	})
	c.Flags().BoolVarP(&which.Follow, "follow", "f", false, "print new events as they come, until stopped")
	c.Flags().IntVarP(&which.Last, "last", "n", 0, "print only the last `N` past events (default 20; all with --since; none with --follow)")
	c.AddCommand(a.exportEventsCommand(), a.verifyEventsCommand())
	return c
}

// filterFlags adds the filter's flags, and returns what reads them.
func (a *app) filterFlags(c *cobra.Command) func() (journal.Filter, error) {
	var terms journal.Terms
	flags := c.Flags()
	flags.StringVar(&terms.Person, "person", "", "only those of the person with this `name` or id")
	flags.StringVar(&terms.Camera, "camera", "", "only those of the camera with this `name`")
	flags.StringVar(&terms.Door, "door", "", "only those of the door with this `name`")
	flags.StringArrayVar(&terms.Types, "type", nil, fmt.Sprint("only those of these `types`, with commas between: ", event.Types()))
	flags.StringVar(&terms.Since, "since", "", "from this `time`, such as 2027-01-31, \"2027-01-31 08:00\", 08:00, yesterday, monday or 2h")
	flags.StringVar(&terms.Until, "until", "", "up to this `time`, or to the end of this day")
	return func() (journal.Filter, error) {
		f, err := terms.Filter(time.Now().In(a.config.TimeZone.Location()))
		if err != nil {
			return f, usageError{err}
		}
		return f, nil
	}
}

func (a *app) eachEvent(ctx context.Context, which journal.Selection, fn func(event.Event) error) error {
	client, err := a.connect(ctx)
	if err != nil {
		return err
	}
	return errors.Join(client.EachEvent(ctx, which, fn), client.Close())
}

func (a *app) printEvents(ctx context.Context, which journal.Selection) error {
	printed := 0
	err := a.eachEvent(ctx, which, func(e event.Event) error {
		printed++
		return a.showEvent(e)
	})
	if err == nil && printed == 0 && !a.out.json {
		a.out.note("No event fits.")
	}
	return err
}

// follow outlasts the daemon's restarts, and takes up each run from its start.
func (a *app) follow(ctx context.Context, which journal.Selection) error {
	for told := false; ; which.Last, which.ThisRun = journal.All, true {
		client, err := api.Dial(ctx, string(a.config.DataDir))
		switch {
		case err == nil:
			a.out.note("Following the daemon's events.")
			if err := client.EachEvent(ctx, which, a.showEvent); !errors.Is(err, api.ErrLostDaemon) {
				return err
			}
		case !which.ThisRun && which.Last != 0:
			past := journal.Selection{Filter: which.Filter, Last: which.Last}
			if err := a.eachEvent(ctx, past, a.showEvent); err != nil {
				return err
			}
			continue
		case !told:
			a.out.note("Waiting for `lintel serve` to run on %s.", a.config.DataDir)
		}
		told = err != nil
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (a *app) exportEventsCommand() *cobra.Command {
	c := &cobra.Command{Use: "export", Short: "Write all the events that fit to standard output, the oldest first", Args: needs(0, 0)}
	filter, name := a.filterFlags(c), c.Flags().String("format", "", "csv (the default) or jsonl")
	c.RunE = a.action(func(ctx context.Context, _ []string) error {
		usual := journal.CSV
		if a.out.json {
			usual = journal.JSONLines
		}
		format, err := journal.ParseFormat(cmp.Or(*name, string(usual)))
		if err != nil {
			return usageError{err}
		}
		f, err := filter()
		if err != nil {
			return err
		}
		return journal.Export(os.Stdout, format, func(write func(event.Event) error) error {
			return a.eachEvent(ctx, journal.Selection{Filter: f, Last: journal.All}, write)
		})
	})
	return c
}

func (a *app) showEvent(e event.Event) error {
	a.printEvent(e)
	return a.out.failed
}

func (a *app) printEvent(e event.Event) {
	a.out.result(e, "%s  %s", a.atSite(e.Time.Time), describeEvent(e))
}

func describeEvent(e event.Event) string {
	var parts []string
	add := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	add("%-8s", e.Type)
	if e.Door != "" {
		add("%s", plain(e.Door))
	}
	if e.Camera != "" && e.Camera != e.Door {
		add("%s", plain(e.Camera))
	}
	if e.Movement != nil {
		add("%s", strings.ReplaceAll(string(e.Change), "_", " "))
	}
	if e.Fault != nil && e.Active {
		add("%s fault", e.Fault.Fault)
	} else if e.Fault != nil {
		add("%s fault ended", e.Fault.Fault)
	}
	if e.Sighting != nil && e.Door == "" {
		add("track %d", e.Track)
	}
	if e.Person != nil {
		add("%s", plain(cmp.Or(e.Person.Name, "(removed: "+e.Person.ID+")")))
	}
	if e.Decision != nil {
		add("by %s", strings.TrimSpace(strings.ReplaceAll(string(e.Method), "_", " ")+" "+plain(e.By)))
		if e.Rule != "" {
			add("rule %s", plain(e.Rule))
		}
	}
	if e.Sighting != nil && e.Type != event.Unusable {
		add("score %.2f  live %.2f", e.Score, e.Live)
	}
	if e.Reason != "" {
		add("%s", plain(e.Reason))
	}
	if e.Shadow {
		add("(shadow)")
	}
	return strings.Join(parts, "  ")
}
