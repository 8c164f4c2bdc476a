package main

import (
	"context"

	"github.com/spf13/cobra"

	"lintel/agent/config"
)

type checkResult struct {
	File string `json:"file"`
}

// checkCommand has nothing to do itself, as every command begins by reading the file.
func (a *app) checkCommand() *cobra.Command {
	return a.simple("check", "Check the configuration file, and do nothing else", func(context.Context, []string) error {
		if file := config.File(a.configFile); file != "" {
			a.out.result(checkResult{file}, "%s is valid", file)
		} else {
			a.out.result(checkResult{}, "There is no configuration file, so the defaults hold.")
		}
		return nil
	})
}
