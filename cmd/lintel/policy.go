package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lintel/agent/access"
	"lintel/agent/api"
)

const dayAndTime = "Mon 2006-01-02 15:04"

func (a *app) accessCommand() *cobra.Command {
	endLockOuts := a.simple("end-lock-outs", "Give every person and keypad all their tries at a PIN again", func(ctx context.Context, _ []string) error {
		_, err := ask(ctx, a, api.EndLockOuts, api.None{})
		return a.done(err, api.None{}, "nobody is locked out")
	})
	return parent("access", "Say who may open which door, and when",
		a.simple("list", "List the groups, rules and holidays", a.listPolicy), a.explainCommand(), a.groupCommand(), a.ruleCommand(), a.holidayCommand(), endLockOuts)
}

func (a *app) listPolicy(ctx context.Context, _ []string) error {
	p, err := ask(ctx, a, api.GetPolicy, api.None{})
	if err != nil {
		return err
	}
	var lines []string
	names := map[string]string{}
	for _, g := range p.Groups {
		names[g.ID] = g.Name
		lines = append(lines, "group    "+plain(g.Name)+": "+count(g.Members, "member"))
	}
	for _, r := range p.Rules {
		lines = append(lines, "rule     "+plain(r.Name)+": "+plain(names[r.Group])+" at "+list(r.Doors)+", "+r.Hours.String())
		for _, door := range r.Doors {
			if !slices.Contains(p.Doors, door) {
				a.out.note("warning: the rule %s names the door %s, which is no longer in the configuration", plain(r.Name), plain(door))
			}
		}
	}
	for _, h := range p.Holidays {
		lines = append(lines, "holiday  "+plain(h.Name)+": "+h.Dates())
	}
	if lines == nil {
		lines = []string{"There are no groups or rules yet. Begin with `lintel access group add NAME`."}
	}
	p.Doors, p.Groups, p.Rules, p.Holidays = orEmpty(p.Doors), orEmpty(p.Groups), orEmpty(p.Rules), orEmpty(p.Holidays)
	a.out.result(p, "%s", strings.Join(lines, "\n"))
	return nil
}

func (a *app) explainCommand() *cobra.Command {
	var q access.Question
	c := a.simple("explain NAME", "Tell whether a person may open a door, now or at another time, and why", func(ctx context.Context, args []string) error {
		e, err := askAbout(ctx, a, args[0], api.Explain, func(id string) access.Question { q.Person = id; return q })
		verdict := "denied (" + string(e.Reason) + ")"
		if e.Granted {
			verdict = "granted (" + plain(e.Rule) + ")"
		}
		if err = a.done(err, e, "%s at %s, %s: %s", verdict, e.Door, e.At.Format(dayAndTime), e.Why); e.Note != "" {
			a.out.note("warning: %s", e.Note)
		}
		return err
	})
	c.Example = `  lintel access explain "Ada Lovelace" --door front --at "sat 09:30"`
	c.Flags().StringVar(&q.Door, "door", "", "the door's `name`")
	c.Flags().StringVar(&q.At, "at", "", "the `time` in the site's zone: \"2027-01-31 17:00\", \"sat 17:00\" or 17:00 (default: now)")
	_ = c.MarkFlagRequired("door")
	return c
}

func (a *app) groupCommand() *cobra.Command {
	add := a.simple("add NAME", "Add a group; `lintel people set NAME --group` puts people in it", func(ctx context.Context, args []string) error {
		g, err := ask(ctx, a, api.SetGroup, access.Group{Name: args[0]})
		return a.done(err, g, "added the group %s", plain(g.Name))
	})
	rename := a.simple("rename NAME NEW-NAME", "Rename a group", func(ctx context.Context, args []string) error {
		if args[0] == "" {
			return errNoName
		}
		g, err := ask(ctx, a, api.SetGroup, access.Group{ID: args[0], Name: args[1]})
		return a.done(err, g, "renamed to %s", plain(g.Name))
	})
	remove := a.simple("remove NAME", "Remove a group, and its rules", func(ctx context.Context, args []string) error {
		g, err := ask(ctx, a, api.RemoveGroup, args[0])
		return a.done(err, g, "removed the group %s, and its rules", plain(g.Name))
	})
	return parent("group", "Add, rename or remove a group", add, rename, remove)
}

var errNoName = usageError{errors.New("the name is empty")}

func (a *app) ruleCommand() *cobra.Command {
	set := func(verb, short, past string) *cobra.Command {
		var rule access.Rule
		c := a.simple(verb+" NAME", short, func(ctx context.Context, args []string) error {
			if rule.Name = args[0]; verb == "replace" {
				rule.ID = rule.Name
			}
			r, err := ask(ctx, a, api.SetRule, rule)
			return a.done(err, r, "%s the rule %s", past, plain(r.Name))
		})
		c.Example = "  lintel access rule " + verb + ` office --group Staff --door front --hours "mon-fri 08:00-18:00, sat 09:00-13:00"`
		c.Flags().StringVar(&rule.Group, "group", "", "the group's `name`")
		c.Flags().StringSliceVar(&rule.Doors, "door", nil, "a door's `name`; repeat it for several")
		c.Flags().TextVar(&rule.Hours, "hours", access.Schedule{}, "the weekly `hours`, or always")
		for _, flag := range []string{"group", "door", "hours"} {
			_ = c.MarkFlagRequired(flag)
		}
		return c
	}
	remove := a.simple("remove NAME", "Remove a rule", func(ctx context.Context, args []string) error {
		r, err := ask(ctx, a, api.RemoveRule, args[0])
		return a.done(err, r, "removed the rule %s", plain(r.Name))
	})
	return parent("rule", "Add, replace or remove a rule",
		set("add", "Give a group some doors at some hours", "added"), set("replace", "Replace a rule in one step", "replaced"), remove)
}

func (a *app) holidayCommand() *cobra.Command {
	var holiday access.Holiday
	add := a.simple("add NAME DATE", "Add a holiday, on which only the hours for holidays count", func(ctx context.Context, args []string) error {
		holiday.Name, holiday.From = args[0], access.Date(args[1])
		h, err := ask(ctx, a, api.SetHoliday, holiday)
		return a.done(err, h, "added the holiday %s: %s", plain(h.Name), h.Dates())
	})
	add.Example = "  lintel access holiday add Christmas 2027-12-24 --until 2027-12-26 --yearly"
	add.Flags().StringVar((*string)(&holiday.Until), "until", "", "its last `day`")
	add.Flags().BoolVar(&holiday.Yearly, "yearly", false, "repeat it on the same dates every year")
	remove := a.simple("remove NAME", "Remove a holiday", func(ctx context.Context, args []string) error {
		h, err := ask(ctx, a, api.RemoveHoliday, args[0])
		return a.done(err, h, "removed the holiday %s", plain(h.Name))
	})
	return parent("holiday", "Add or remove a holiday", add, remove)
}
