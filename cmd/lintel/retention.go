package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"lintel/agent/api"
)

func (a *app) retentionCommand() *cobra.Command {
	return a.simple("retention", "Show for how long things are kept, and who is about to be erased", func(ctx context.Context, _ []string) error {
		r, err := ask(ctx, a, api.GetRetention, "")
		limit := func(days int, after, without string) string {
			if days == 0 {
				return without
			}
			return count(days, "day") + after
		}
		lines := []string{
			"events:         " + limit(r.EventDays, "", "until the journal is full"),
			"their crops:    " + limit(r.CropDays, "", "none is kept"),
			"people unseen:  " + limit(r.UnseenDays, ", and a week", "kept"),
			"people expired: " + limit(r.ExpiredDays, ", and a week", "kept"),
			"to be erased:   " + fmt.Sprint(r.Total),
		}
		for _, d := range r.Due {
			lines = append(lines, fmt.Sprintf("  in %3d h of running  %-10s  %s", d.HoursLeft, d.Cause, plain(d.Person.Name)))
		}
		if more := r.Total - len(r.Due); more > 0 {
			lines = append(lines, fmt.Sprintf("  and %d more", more))
		}
		if r.Total > 0 && r.Paused != "" {
			lines = append(lines, "The hours are not being counted here: "+r.Paused+".")
		}
		r.Due = orEmpty(r.Due)
		return a.done(err, r, "%s", strings.Join(lines, "\n"))
	})
}
