package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lintel/agent/api"
	"lintel/agent/fleet"
	"lintel/agent/site"
)

func (a *app) fleetCommand() *cobra.Command {
	c := parent("fleet", "Share people and rules among the devices of a site",
		a.simple("status", "Show the site's devices, how stale each is, and which erasures it has not confirmed", a.showFleet),
		a.simple("init", "Found a site, with this device as its manager and these people as its own", func(ctx context.Context, _ []string) error {
			return changeFleet(ctx, a, api.FoundFleet, api.None{}, "The site is founded. Add a device with `lintel fleet invite`.")
		}),
		a.simple("invite", "Print a code with which one device can join", a.invite),
		a.joinCommand(),
		a.simple("promote DEVICE", "Make a plain door a manager, which can change people and rules", func(ctx context.Context, args []string) error {
			return changeFleet(ctx, a, api.PromoteDevice, args[0], plain(args[0])+" is a manager.")
		}),
		a.expelCommand(), a.leaveCommand(),
		a.simple("lockdown", "Let nobody in at any door of the site", func(ctx context.Context, _ []string) error {
			return changeFleet(ctx, a, api.BeginSiteLockdown, api.None{}, "The site is in lockdown. A device that is cut off follows when it is back; `lintel fleet status` shows which are in step.")
		}),
		a.simple("end-lockdown", "End the site's lockdown", func(ctx context.Context, _ []string) error {
			return changeFleet(ctx, a, api.EndSiteLockdown, api.None{}, "The site's lockdown has ended.")
		}),
		a.siteEventsCommand())
	c.Example = `  lintel fleet init          at the first device
  lintel fleet invite        there too, for each further one
  lintel fleet join CODE     at that one`
	return c
}

func (a *app) showFleet(ctx context.Context, _ []string) error {
	status, err := ask(ctx, a, api.GetFleet, api.None{})
	if err == nil {
		a.out.result(status, "%s", describeFleet(status))
	}
	return err
}

// changeFleet does an operation, and prints done or, with --json, the site as it then stands.
func changeFleet[In any](ctx context.Context, a *app, op api.Operation[In, site.Status], in In, done string) error {
	status, err := ask(ctx, a, op, in)
	if err != nil {
		return err
	}
	if a.out.result(status, "%s", done); status.Role != "" && !status.Running {
		a.out.note("The daemon is not running, so no other device hears of this until it is.")
	} else if status.Joining {
		a.out.note("The site's people are on their way, and its doors let nobody in until all have come.")
	}
	return nil
}

func (a *app) invite(ctx context.Context, _ []string) error {
	invitation, err := ask(ctx, a, api.InviteDevice, api.None{})
	if err == nil {
		a.out.result(invitation, "%s", invitation.Code)
		a.out.note("Within %.0f minutes, run `lintel fleet join` with this code on the new device, whose daemon must use the same broker.\n"+
			"The code works once. Whoever uses it gets a copy of all the site's people.", fleet.InviteLife.Minutes())
	}
	return err
}

func (a *app) joinCommand() *cobra.Command {
	var joining api.Joining
	c := a.simple("join [CODE]", "Join a site as a plain door; without a code, it is asked for or read from standard input", func(ctx context.Context, args []string) (err error) {
		if joining.Code = strings.Join(args, ""); len(args) == 0 {
			if joining.Code, err = readSecret(ctx, "code"); err != nil {
				return err
			}
		}
		return changeFleet(ctx, a, api.JoinFleet, joining, "This device has joined. Give people its doors at a manager.")
	})
	c.Flags().BoolVar(&joining.Erase, "erase", false, "erase the people and rules that this device has of its own")
	return c
}

func (a *app) expelCommand() *cobra.Command {
	var keep []string
	c := a.simple("expel DEVICE", "Shut a device out of the site for good, as when it has been stolen", func(ctx context.Context, args []string) error {
		return changeFleet(ctx, a, api.ExpelDevice, api.Expulsion{Device: args[0], Keep: keep},
			plain(args[0])+" is expelled, with any device that it invited and that was not kept.\nIt learns nothing new, and recognises nobody once it hears of this. A thief keeps what it had, so then replace the cards and PINs, and its password for the broker.")
	})
	c.Flags().StringSliceVar(&keep, "keep", nil, "of the devices that an expelled manager invited, which go with it, keep these `names`")
	return c
}

func (a *app) leaveCommand() *cobra.Command {
	var erase, keep bool
	c := a.simple("leave", "Leave the site, and stand alone again", func(ctx context.Context, _ []string) error {
		fate := site.Erase
		if keep {
			fate = site.Keep
		}
		if erase == keep {
			return usageError{errors.New("say what becomes of the site's people and rules on this device: --erase, or at a manager --keep")}
		}
		return changeFleet(ctx, a, api.LeaveFleet, api.Leaving{People: fate}, "This device stands alone. Any manager that remains still counts on it, until it is expelled there.")
	})
	c.Flags().BoolVar(&erase, "erase", false, "erase the site's people and rules from this device")
	c.Flags().BoolVar(&keep, "keep", false, "keep them as this device's own; it will hear of no later removal")
	return c
}

func (a *app) siteEventsCommand() *cobra.Command {
	var q api.SiteQuery
	c := &cobra.Command{Use: "events", Short: "Search the events of every device", Example: "  lintel fleet events --person Ada --since monday\n  lintel fleet events --door lobby/front", Args: needs(0, 0)}
	filter := a.filterFlags(c)
	c.Flags().StringVar(&q.Device, "device", "", "only those of the device with this `name`")
	c.Flags().IntVarP(&q.Limit, "last", "n", 0, fmt.Sprintf("print only the last `N` (default %d; %d with --since, which is the most)", usualEvents, api.MostSiteEvents))
	c.RunE = a.action(func(ctx context.Context, _ []string) (err error) {
		if q.Filter, err = filter(); err != nil {
			return err
		}
		switch given := c.Flags().Changed("last"); {
		case given && (q.Limit < 1 || q.Limit > api.MostSiteEvents):
			return usageError{fmt.Errorf("--last must be from 1 to %d", api.MostSiteEvents)}
		case given:
		case q.Since.IsZero():
			q.Limit = usualEvents
		default:
			q.Limit = api.MostSiteEvents
		}
		return a.printSiteEvents(ctx, q)
	})
	return c
}

func (a *app) printSiteEvents(ctx context.Context, q api.SiteQuery) error {
	found, err := ask(ctx, a, api.FindSiteEvents, q)
	if err != nil {
		return err
	}
	for _, e := range slices.Backward(found.Events) {
		a.out.result(e.Event, "%s  %s  %s", a.atSite(e.Time.Time), plain(e.Device), describeEvent(e.Event))
	}
	if found.More {
		a.out.note("There are older events; see them with --until.")
	} else if len(found.Events) == 0 {
		a.out.note("No event fits.")
	}
	var missing []string
	for _, m := range found.Missing {
		missing = append(missing, fmt.Sprintf("%s (%s)", plain(m.Device), plain(m.Reason)))
	}
	if missing != nil {
		return errors.New("events may be missing from " + strings.Join(missing, ", "))
	}
	return nil
}

func describeFleet(s site.Status) string {
	if s.Role == "" {
		return "This device is in no site. Found one with `lintel fleet init`, or join one with `lintel fleet join`."
	}
	var rows table
	rows.add("Site", "%s, with %s", s.Site, map[bool]string{true: "1 person", false: fmt.Sprint(s.People, " people")}[s.People == 1])
	switch {
	case !s.Running:
		rows.add("Broker", "the daemon is not running, so no change reaches the other devices until it does")
	case s.Connected:
		rows.add("Broker", "connected")
	default:
		rows.add("Broker", "not connected")
	}
	if s.Lockdown {
		rows.add("Lockdown", "the whole site is in lockdown")
	}
	width := 0
	for _, d := range s.Devices {
		width = max(width, len([]rune(plain(d.Name))))
	}
	for _, d := range s.Devices {
		rows.add("Device", "%s", strings.TrimSpace(fmt.Sprintf("%-*s  %-8s  %s", width, plain(d.Name), d.Role, describeDevice(s, d))))
	}
	for _, problem := range s.Problems {
		rows.add("Problem", "%s", plain(problem))
	}
	return rows.String()
}

func describeDevice(s site.Status, d site.Device) string {
	var parts []string
	ago := func(seconds int) time.Duration { return time.Duration(seconds) * time.Second }
	if d.This {
		parts = append(parts, "this device")
	}
	switch heardHere := s.Role.Manages() != d.This || d.Role.Manages() && !d.This; {
	case !s.Running || !heardHere || d.Role == fleet.Expelled || s.Role == fleet.Expelled:
	case d.InStep:
		parts = append(parts, "in step")
	case d.This && s.Joining:
		parts = append(parts, "catching up")
	case d.Stale >= 0 && d.Heard >= 0 && !d.This:
		parts = append(parts, fmt.Sprintf("stale for %s, heard %s ago", ago(d.Stale), ago(d.Heard)))
	case d.Stale >= 0:
		parts = append(parts, fmt.Sprint("stale for ", ago(d.Stale)))
	case d.Heard >= 0 && !d.This:
		parts = append(parts, fmt.Sprintf("not yet in step, heard %s ago", ago(d.Heard)))
	default:
		parts = append(parts, "not in step since this daemon started")
	}
	if n := len(d.Unconfirmed); n > 0 {
		parts = append(parts, "has not confirmed "+count(n, "erasure"))
	}
	if len(d.Doors) > 0 {
		parts = append(parts, "doors: "+strings.Join(d.Doors, ", "))
	}
	return strings.Join(parts, "; ")
}
