package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"lintel/agent/doctor"
	"lintel/inference/models"
)

func (a *app) doctorCommand() *cobra.Command {
	var unlock string
	var agreed bool
	c := &cobra.Command{
		Use:   "doctor",
		Short: "Check the site, and say what to do about each failure",
		Long: `Check the runtime, the models, the delegate, the cameras, the broker, the clock,
the disk, the temperature and the supply, whether or not the daemon is running.
Stand where visitors will, and it also judges the light and the size of your face.
The report holds no secret. The exit status is 1 if anything failed.`,
		Example: `  lintel doctor
  lintel doctor --unlock front    also try that door's relay and contact`,
		Args: needs(0, 0),
		RunE: a.action(func(ctx context.Context, _ []string) error {
			if unlock != "" && !agreed {
				if err := confirmUnlock(ctx, unlock); err != nil {
					return err
				}
			}
			return a.doctor(ctx, unlock)
		}),
	}
	c.Flags().StringVar(&unlock, "unlock", "", "really unlock this `door` for its usual time; open and shut it meanwhile to try the contact")
	c.Flags().BoolVar(&agreed, "yes", false, "unlock without asking")
	return c
}

func confirmUnlock(ctx context.Context, door string) error {
	if !onTerminal(os.Stdin) {
		return usageError{errors.New("--unlock really unlocks the door; add --yes if you mean it")}
	}
	fmt.Fprintf(os.Stderr, "After the other checks, %s will really be unlocked, and the journal will say so. Go on? [y/N] ", plain(door))
	answer, _ := readLine(ctx, bufio.NewReader(os.Stdin)) // no answer is a no
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errors.New("nothing was unlocked")
	}
	return nil
}

func (a *app) doctor(ctx context.Context, unlock string) error {
	// A lost SSH session or a closed pipe must not leave a door unlocked.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGTSTP, syscall.SIGQUIT)
	defer stop()
	failures := 0
	doctor.Examine(ctx, doctor.Options{
		Config: a.config, Sys: os.DirFS("/sys"), Unlock: unlock, Log: a.log,
		Library: func(ctx context.Context) (*models.Library, error) { return a.library(ctx, 1) },
	}, func(f doctor.Finding) {
		line := fmt.Sprintf("%-8s %-18s %s", f.Result, strings.TrimSpace(f.Check+" "+plain(f.Of)), plain(f.Detail))
		if f.Remedy != "" {
			line += fmt.Sprintf("\n%28s-> %s", "", plain(f.Remedy))
		}
		if a.out.result(f, "%s", line); f.Result == doctor.Failed {
			failures++
		}
	})
	if failures > 0 {
		return fmt.Errorf("%s failed", count(failures, "check"))
	}
	return ctx.Err()
}
