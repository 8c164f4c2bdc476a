package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"lintel/agent/api"
	"lintel/inference/match"
)

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the cameras, the doors, the broker and any faults",
		Args:  needs(0, 0),
		RunE: a.action(func(ctx context.Context, _ []string) error {
			status, err := ask(ctx, a, api.GetStatus, api.None{})
			if err == nil {
				a.out.result(status, "%s", a.describeStatus(status))
			}
			return err
		}),
	}
}

const oddsEvidence = "(for this gallery's size, estimated from 30 million pairs of photos of unrelated adults; relatives are likelier)"

func (a *app) describeStatus(s api.Status) string {
	var rows table
	rows.add("Data", "%s", a.config.DataDir)
	rows.add("People", "%d", s.People)
	rows.add("Security", "%s", s.Security)
	for _, level := range match.Levels() {
		rows.add("", "%-8s  at most about 1 stranger in %d is named", level, s.Odds[level])
	}
	rows.add("", "%s", oddsEvidence)
	if s.Board.Model != "" {
		rows.add("Board", "%s, %.0f °C", s.Board.Model, s.Board.Celsius)
	}
	d := s.Daemon
	if d == nil {
		rows.add("Daemon", "not running")
		for _, fault := range s.Storage {
			rows.add("Fault", "%s", fault)
		}
		return rows.String()
	}
	rows.add("Daemon", "%s, running since %s", d.Device, a.atSite(d.Started))
	rows.add("Console", "%s", d.Console)
	rows.add("Broker", "%s", map[bool]string{true: "connected", false: "not connected"}[d.Connected])
	for _, c := range d.Cameras {
		rows.add("Camera", "%s (%s): %dx%d, %d frames, %d dropped, %d restarts", plain(c.Name), c.Source, c.Width, c.Height, c.Frames, c.Dropped, c.Restarts)
	}
	for _, door := range d.Doors {
		rows.add("Door", "%s: %s", door.Name, describeDoor(door))
	}
	rows.addPlacements(d.Networks)
	for _, f := range d.Faults {
		rows.add("Fault", "%s: %s", plain(strings.TrimSpace(f.Name+" "+f.Camera+f.Door)), f.Reason)
	}
	return rows.String()
}
