package main

import (
	"context"
	"errors"
	"runtime"

	"github.com/spf13/cobra"

	"lintel/agent/config"
	"lintel/download"
	"lintel/inference/models"
)

type setupResult struct {
	CacheDir config.Path `json:"cache_dir"`
}

type filledFolder struct {
	Folder string `json:"folder"`
}

func (a *app) setupCommand() *cobra.Command {
	var offline, runtimeDir, arch string
	var untuned bool
	c := &cobra.Command{
		Use:   "setup",
		Short: "Fetch, check and convert the runtime and the networks",
		Long: `Fetch, check and convert whatever is missing of the runtime and the networks.
Other commands do so when they need to. LINTEL_MIRROR names a folder or URL to
take them from, in place of their authors' repositories.
Under delegate: auto, it then finds the fastest way to run each network here.`,
		Example: `  lintel setup --offline /media/usb/lintel          on a computer with a network
  LINTEL_MIRROR=/media/usb/lintel lintel setup      on the board without one`,
		Args: needs(0, 0),
	}
	c.PreRun = func(*cobra.Command, []string) {
		if offline != "" || runtimeDir != "" { // Neither touches the cache, and the folder may be root's.
			staysRoot(c)
		}
	}
	c.RunE = a.action(func(ctx context.Context, _ []string) error {
		switch given := c.Flags().Changed; {
		case given("offline") && offline == "", given("runtime") && runtimeDir == "":
			return usageError{errors.New("the folder's name is empty")}
		case given("offline"):
			return a.fillMirror(ctx, offline)
		case given("runtime"):
			return a.installRuntime(ctx, arch, runtimeDir)
		case given("arch"):
			return usageError{errors.New("--arch goes with --runtime")}
		}
		return a.setUp(ctx, untuned)
	})
	c.Flags().StringVar(&offline, "offline", "", "only fill this `folder` with the weights and both runtimes, for LINTEL_MIRROR")
	c.Flags().StringVar(&runtimeDir, "runtime", "", "only put the runtime in this `folder`: PREFIX/lib/lintel, for PREFIX/bin/lintel")
	c.Flags().StringVar(&arch, "arch", runtime.GOARCH, "the `architecture` for --runtime: arm64 or amd64")
	c.Flags().BoolVar(&untuned, "no-tuning", false, "leave it to the daemon to time the networks")
	c.MarkFlagsMutuallyExclusive("offline", "runtime")
	c.MarkFlagsMutuallyExclusive("offline", "arch")
	_ = c.MarkFlagDirname("offline")
	_ = c.MarkFlagDirname("runtime")
	return c
}

func (a *app) setUp(ctx context.Context, untuned bool) error {
	library, err := a.library(ctx, 1)
	if err == nil && !untuned {
		_, err = a.tune(ctx, library, false)
	}
	if err != nil {
		return err
	}
	a.out.result(setupResult{a.config.CacheDir}, "The runtime and the networks are ready in %s", a.config.CacheDir)
	return nil
}

func (a *app) fillMirror(ctx context.Context, dir string) error {
	err := models.FillMirror(ctx, download.Fetcher{Dir: dir, Mirror: a.config.Mirror, Progress: downloadBar})
	return a.done(err, filledFolder{dir}, "%s holds the weights and the runtimes. On the board, set LINTEL_MIRROR to it and run `lintel setup`.", dir)
}

func (a *app) installRuntime(ctx context.Context, arch, dir string) error {
	folder, err := models.InstallRuntime(ctx, a.config.Mirror, arch, dir)
	return a.done(err, filledFolder{folder}, "The runtime is in %s", folder)
}
