package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"lintel/agent/access"
	"lintel/agent/api"
	"lintel/agent/config"
	"lintel/agent/door"
	"lintel/agent/door/wiring"
)

func (a *app) doorCommand() *cobra.Command {
	list := a.simple("list", "List the doors and their state", func(ctx context.Context, _ []string) error {
		all, err := ask(ctx, a, api.ListDoors, api.None{})
		for _, d := range all.Doors {
			if a.printDoor(d); d.Warning != "" {
				a.out.note("warning: %s: %s", d.Name, d.Warning)
			}
		}
		if err == nil && len(all.Doors) == 0 {
			a.out.note("There are no doors yet. Add one under `doors` in the configuration.")
		}
		return err
	})
	renamed := a.simple("renamed OLD NEW", "Give a door that was renamed in the configuration to all who had it", func(ctx context.Context, args []string) error {
		_, err := ask(ctx, a, api.FollowRename, access.Renaming{Old: args[0], New: args[1]})
		if err == nil {
			a.out.note("Whoever had %s now has %s.", plain(args[0]), plain(args[1]))
		}
		return err
	})
	return parent("door", "List, unlock or lock down the doors", list,
		a.doorAction("unlock DOOR", "Unlock a door for its usual time, as when testing its relay", api.UnlockDoor),
		a.doorAction("lock DOOR", "Lock a door now, and end its stay-open hours", api.LockDoor),
		a.doorAction("lockdown [DOOR]", "Let nobody in, at one door or at all of this device's", api.BeginLockdown),
		a.doorAction("end-lockdown [DOOR]", "End a lockdown", api.EndLockdown),
		renamed, a.restoreCommand())
}

// restoreCommand is no action, as a broken configuration must not leave a door open.
func (a *app) restoreCommand() *cobra.Command {
	restore := func(command *cobra.Command, _ []string) error {
		a.began = true
		var broken error
		if a.config, broken = config.Load(a.configFile); broken != nil {
			a.config = config.Default()
			a.config.DataDir = cmp.Or(config.Path(os.Getenv("LINTEL_DATA_DIR")), a.config.DataDir)
		}
		if err := a.leaveRoot(command); err != nil {
			return err
		}
		record := wiring.RecordOf(string(a.config.DataDir))
		pins, recorded := record.Pins()
		if !recorded && broken != nil {
			return broken
		} else if !recorded {
			pins = wiring.Driven(a.config.Doors)
		}
		restored, err := wiring.Restore(pins)
		a.out.result(struct {
			Restored int `json:"restored"`
		}{restored}, "%s put back to idle", count(restored, "pin"))
		if err != nil || !recorded {
			return err
		}
		return record.Drop()
	}
	return &cobra.Command{Use: "restore", Short: "Put every lock's pin back to idle, after the daemon was killed", Args: needs(0, 0), RunE: restore}
}

func (a *app) doorAction(use, short string, op api.Operation[string, api.Doors]) *cobra.Command {
	return a.simple(use, short, func(ctx context.Context, args []string) error {
		if len(args) == 1 && args[0] == "" {
			return usageError{errors.New("the door's name is empty")}
		}
		changed, err := ask(ctx, a, op, strings.Join(args, ""))
		if err != nil {
			return err
		}
		for _, d := range changed.Doors {
			a.printDoor(d)
		}
		return nil
	})
}

func (a *app) printDoor(d door.Status) { a.out.result(d, "%s: %s", d.Name, describeDoor(d)) }

func describeDoor(d door.Status) string {
	var words []string
	switch {
	case d.Shadow:
		words = append(words, "in shadow mode")
	case d.Has.Panel:
		words = append(words, "a panel's reader")
	case d.State.Locked:
		words = append(words, "locked")
	default:
		words = append(words, "unlocked")
	}
	for _, flag := range d.State.Flags() {
		if flag.On && flag.Name != "locked" {
			words = append(words, strings.ReplaceAll(flag.Name, "_", " "))
		}
	}
	text := strings.Join(words, ", ") + "; asks for " + strings.ReplaceAll(d.Asks, "_", " ")
	if d.Fault != "" {
		text += "; fault in " + d.Fault
	}
	return text
}
