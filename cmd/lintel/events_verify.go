package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"lintel/agent/api"
	"lintel/agent/journal"
)

func (a *app) verifyEventsCommand() *cobra.Command {
	c := &cobra.Command{Use: "verify", Short: "Check that no event or change has been altered or removed", Args: needs(0, 0)}
	seal := c.Flags().String("seal", "", "check too that the journal has only grown since this `seal` was printed")
	accept := c.Flags().Bool("accept", false, "stop reporting past findings, such as a replaced journal; this is recorded as a change")
	c.RunE = a.action(func(ctx context.Context, _ []string) error {
		check := api.VerifyEvents
		if *accept {
			check = api.AcceptFindings
		}
		verdict, err := ask(ctx, a, check, *seal)
		if err != nil {
			return err
		}
		a.out.result(verdict, "%s", a.describeVerdict(verdict))
		if !verdict.Intact {
			return fmt.Errorf("the journal is not intact: %s", count(len(verdict.Findings)+verdict.Omitted, "finding"))
		}
		return nil
	})
	return c
}

func (a *app) describeVerdict(v journal.Verdict) string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if more := v.GapCount - len(v.Gaps); more > 0 {
		add("%s, which `lintel events --type health` shows", count(more, "earlier recorded gap"))
	}
	for _, g := range v.Gaps {
		add("%-10s  event %d, %s: %s", "gap", g.Seq, a.atSite(g.Time.Time), plain(g.Reason))
	}
	for _, f := range v.Findings {
		if f.Found.IsZero() {
			add("%-10s  %s", strings.ToUpper(string(f.Problem)), f)
		} else {
			add("%-10s  %s (found %s)", strings.ToUpper(string(f.Problem)), f, a.atSite(f.Found))
		}
	}
	if v.Omitted > 0 {
		add("and %s", count(v.Omitted, "more finding"))
	}
	sound := count(int(v.Events), "event") + " and " + count(int(v.Changes), "change")
	if v.Intact {
		add("The journal is intact: %s.\nSeal: %s", sound, v.Seal)
	} else {
		add("%s are as they were written.", sound)
	}
	return strings.Join(lines, "\n")
}
