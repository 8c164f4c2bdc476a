package main

import (
	"runtime"

	"github.com/spf13/cobra"
)

// release is set by the Makefile.
var release = "unreleased"

type versionResult struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  needs(0, 0),
		Run: func(*cobra.Command, []string) {
			v := versionResult{release, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			a.out.result(v, "lintel %s (%s, %s)", v.Version, v.Go, v.Platform)
		},
	}
}
