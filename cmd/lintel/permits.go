package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"lintel/agent/access"
	"lintel/agent/api"
)

func (a *app) permitCommands() []*cobra.Command {
	show := a.simple("show NAME", "Show a person's groups, doors, dates, cards and consent", func(ctx context.Context, args []string) error {
		return a.printStanding(askAbout(ctx, a, args[0], api.GetPermit, theID))
	})

	var added, changed access.Edit
	add := a.simple("add NAME", "Add a person who has no face, and comes in by card or PIN", func(ctx context.Context, args []string) error {
		return a.printStanding(ask(ctx, a, api.AddHolder, api.Holder{Name: args[0], Permit: added}))
	})
	permitFlags(add, &added)
	set := a.simple("set NAME", "Give or take groups, doors, cards and dates", func(ctx context.Context, args []string) error {
		if changed.Parts() == nil {
			return usageError{errors.New("say what to change, such as --group Staff")}
		}
		return a.editPermit(ctx, args[0], changed)
	})
	set.Example = `  lintel people set "Ada Lovelace" --group Staff --card 212:7041 --until 2027-12-31`
	permitFlags(set, &changed)
	set.Flags().StringSliceVar(&changed.Remove.Groups, "no-group", nil, "take them out of the group of this `name`")
	set.Flags().StringSliceVar(&changed.Remove.Doors, "no-door", nil, "take back their own door of this `name`")
	set.Flags().StringArrayVar(&changed.Remove.Cards, "no-card", nil, "take back this `card`")

	suspend := a.simple("suspend NAME", "Keep a person out of every door, and keep their record", func(ctx context.Context, args []string) error {
		return a.editPermit(ctx, args[0], access.Edit{Suspended: new(true)})
	})
	resume := a.simple("resume NAME", "End a suspension", func(ctx context.Context, args []string) error {
		return a.editPermit(ctx, args[0], access.Edit{Suspended: new(false)})
	})
	return []*cobra.Command{show, add, set, suspend, resume, a.pinCommand()}
}

func (a *app) editPermit(ctx context.Context, name string, e access.Edit) error {
	return a.printStanding(askAbout(ctx, a, name, api.EditPermit, func(id string) access.Edit { e.Person = id; return e }))
}

func permitFlags(c *cobra.Command, e *access.Edit) {
	flags := c.Flags()
	flags.StringSliceVar(&e.Add.Groups, "group", nil, "put them in the group of this `name`")
	flags.StringSliceVar(&e.Add.Doors, "door", nil, "let them open the door of this `name` at any hour")
	flags.StringArrayVar(&e.Add.Cards, "card", nil, "give them this `card`: facility:number, one number, or raw:BITS:HEX")
	flags.Func("from", "their first `day`, as 2027-01-31 or \"2027-01-31 08:00\"; \"\" for none", func(date string) error { e.From = &date; return nil })
	flags.Func("until", "their last `day`, or the minute at which they expire; \"\" for none", func(date string) error { e.Until = &date; return nil })
}

func (a *app) printStanding(s access.Standing, failure error) error {
	pin := map[string]string{access.PINAlone: "opens alone, or beside a face", access.PINSecondFactor: "only beside a face", access.PINNone: "none"}[s.PIN]
	if s.LockedOut {
		pin += "; locked out after wrong tries"
	}
	lines := []string{
		plain(s.Person.Name), "face:   " + count(s.Person.Templates, "template"), "groups: " + list(s.Groups), "doors:  " + list(s.Doors),
		"cards:  " + list(s.Cards), "PIN:    " + pin, "from:   " + cmp.Or(string(s.From), "any time"), "until:  " + cmp.Or(string(s.Until), "any time"),
	}
	if s.Suspended {
		lines[0] += " (suspended)"
	}
	lines = append(lines, "consent: "+string(s.Consent))
	if s.Withheld {
		lines[len(lines)-1] += ", so their face is not recognised"
	}
	for _, c := range s.Consents {
		lines = append(lines, "  "+plain(c.String()))
	}
	s.Groups, s.Doors, s.Cards, s.Consents = orEmpty(s.Groups), orEmpty(s.Doors), orEmpty(s.Cards), orEmpty(s.Consents)
	return a.done(failure, s, "%s", strings.Join(lines, "\n  "))
}

func (a *app) pinCommand() *cobra.Command {
	var pin api.PIN
	var remove bool
	c := a.simple("pin NAME", "Give a person a PIN, which is asked for or read from standard input", func(ctx context.Context, args []string) (err error) {
		if remove {
			_, err := askAbout(ctx, a, args[0], api.ClearPIN, theID)
			return a.done(err, api.None{}, "removed the PIN")
		}
		if !pin.Draw {
			if pin.PIN, err = readSecret(ctx, "PIN"); err != nil {
				return err
			}
		}
		set, err := askAbout(ctx, a, args[0], api.SetPIN, func(id string) api.PIN { pin.Person = id; return pin })
		if err = a.done(err, set, "%s", cmp.Or(set.Drawn, "the PIN is set")); set.Warning != "" {
			a.out.note("warning: %s", set.Warning)
		}
		return err
	})
	c.Flags().BoolVar(&pin.Draw, "draw", false, "have Lintel choose one that opens alone, and print it this once")
	c.Flags().BoolVar(&remove, "remove", false, "take their PIN away")
	c.MarkFlagsMutuallyExclusive("draw", "remove")
	return c
}
