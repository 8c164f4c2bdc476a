package main

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lintel/agent/access"
	"lintel/agent/api"
)

func (a *app) consentCommand() *cobra.Command {
	var states []string
	list := a.simple("list", "List everyone who has a face or a record, with the consent that counts", func(ctx context.Context, _ []string) error {
		page, err := ask(ctx, a, api.ListConsents, api.ConsentQuery{States: states, Limit: math.MaxInt})
		for _, p := range page.People {
			dates := string(p.Latest.Date)
			if p.Latest.Until != "" {
				dates += " to " + string(p.Latest.Until)
			}
			a.out.result(p, "%-9s  %-24s  %s", p.State, dates, plain(p.Person.Name))
		}
		if err == nil && page.Total == 0 {
			a.out.note("There is nobody to list.")
		}
		return err
	})
	list.Flags().StringSliceVar(&states, "state", nil, fmt.Sprintf("only those in this `state`: none, given, ending (within %d days), expired or withdrawn", access.EndingDays))

	var given access.ConsentEdit
	give := a.simple("give NAME", "Record that a person agrees to be recognised, or renews that", func(ctx context.Context, args []string) error {
		return a.editPermit(ctx, args[0], access.Edit{Consent: &given})
	})
	give.Example = `  lintel consent give "Ada Lovelace" --how written --until 2027-12-31`
	consentFlags(give, &given, "how", "")
	_ = give.MarkFlagRequired("how")
	return parent("consent", "Record who agreed to be recognised, to which text, and until when", list, give, a.withdrawCommand(), a.consentTextCommand())
}

func consentFlags(c *cobra.Command, e *access.ConsentEdit, how, prefix string) {
	flags := c.Flags()
	flags.StringVar(&e.How, how, "", "the `way` in which they consented: "+strings.Join(access.Ways, ", "))
	flags.StringVar(&e.Date, prefix+"date", "", "the `day` on which they did (default: today)")
	flags.StringVar(&e.Until, prefix+"until", "", "the last `day` of their consent, after which their face is erased (default: none)")
	flags.StringVar(&e.Text, prefix+"text", "", "the `id` of the text that they agreed to (default: the current one)")
	flags.StringVar(&e.Guardian, "guardian", "", "the `name` of whoever consented for them")
}

func (a *app) withdrawCommand() *cobra.Command {
	withdrawal := access.ConsentEdit{Withdrawn: true}
	var now bool
	c := a.simple("withdraw NAME", "Stop recognising a person's face at once, and erase it in a week", func(ctx context.Context, args []string) error {
		client, err := a.hold(ctx)
		if err != nil {
			return err
		}
		p, err := api.FindPerson.Call(ctx, client, args[0])
		if err != nil {
			return err
		}
		standing, err := api.EditPermit.Call(ctx, client, access.Edit{Person: p.ID, Consent: &withdrawal})
		if err != nil || !now {
			return a.printStanding(standing, err)
		}
		erased, err := api.EraseFace.Call(ctx, client, p.ID)
		if erased.Kept != nil {
			return a.done(err, erased, "erased the face of %s, who keeps their cards and PIN", plain(p.Name))
		}
		return a.done(err, erased, "removed %s", plain(p.Name))
	})
	c.Long = `Stop recognising a person's face at once. It is erased once the daemon has run
for a week on a trusted clock, unless they consent again. Someone who has a card,
or a PIN that opens alone, keeps those and their doors. Anyone else is removed.`
	c.Flags().BoolVar(&now, "erase", false, "erase now, which cannot be undone")
	c.Flags().StringVar(&withdrawal.Date, "date", "", "the `day` on which they withdrew it (default: today)")
	c.Flags().StringVar(&withdrawal.Guardian, "guardian", "", "the `name` of whoever withdrew it for them")
	return c
}

func (a *app) consentTextCommand() *cobra.Command {
	list := a.simple("list", "List the texts; the last is the current one", func(ctx context.Context, _ []string) error {
		all, err := ask(ctx, a, api.ConsentTexts, api.None{})
		for _, t := range all.Texts {
			title, _, _ := strings.Cut(t.Text, "\n")
			a.out.result(t, "%s  %s  %.60s", t.ID, t.Added.Format(time.DateOnly), plain(title))
		}
		if err == nil && len(all.Texts) == 0 {
			a.out.note("There is no text yet. Set one with `lintel consent text set FILE`.")
		}
		return err
	})
	show := a.simple("show [ID]", "Print a text, or the current one", func(ctx context.Context, args []string) error {
		all, err := ask(ctx, a, api.ConsentTexts, api.None{})
		if err != nil {
			return err
		}
		t, err := access.FindConsentText(all.Texts, strings.Join(args, ""))
		return a.done(err, t, "%s", strings.TrimSuffix(t.Text, "\n"))
	})
	set := a.simple("set FILE", "Make a text the one that people agree to from now on; - is standard input", func(ctx context.Context, args []string) error {
		// UTF-16, as Windows may save it, takes up to twice the room.
		content, err := readAtMost(args[0], 2*access.MaxConsentText+4)
		if err == nil {
			content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
		}
		if err != nil {
			return err
		}
		t, err := ask(ctx, a, api.SetConsentText, api.NewText{Text: string(content)})
		return a.done(err, t, "the current text is %s; earlier consents keep their own", t.ID)
	})
	set.ValidArgsFunction = nil
	return parent("text", "List, print or set the text that people agree to", list, show, set)
}
