package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// parent is a command that only holds others. Cobra alone would take a wrong
// or missing one for success.
func parent(name, short string, children ...*cobra.Command) *cobra.Command {
	c := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(c *cobra.Command, _ []string) error {
		return fmt.Errorf("%s needs a command, such as `%s %s`", name, c.CommandPath(), children[0].Use)
	}}
	c.AddCommand(children...)
	return c
}

// needs checks that a command has between least and most arguments.
func needs(least, most int) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s %s", c.Parent().CommandPath(), c.Use)
		}
		return nil
	}
}

// simple is a command that takes the arguments that use names, none of them a file. One in brackets may be left out.
func (a *app) simple(use, short string, work func(ctx context.Context, args []string) error) *cobra.Command {
	most := len(strings.Fields(use)) - 1
	return &cobra.Command{Use: use, Short: short, Args: needs(most-strings.Count(use, "["), most), ValidArgsFunction: cobra.NoFileCompletions, RunE: a.action(work)}
}
