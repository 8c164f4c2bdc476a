// Lintel is face recognition for doors: the daemon and its command line.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

// usageError is a command line that is wrong, whatever the state of the world.
type usageError struct{ error }

// errRefused ends a command that has already said which files it refused.
var errRefused = errors.New("some files were refused")

func main() {
	args := hideSecretArguments(os.Args)
	handOver(args)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal kills.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, args[1:]))
}

func run(ctx context.Context, args []string) int {
	a := &app{args: args}
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case !a.began || errors.As(err, new(usageError)):
		fmt.Fprintf(os.Stderr, "lintel: %v\nSee `%s --help`.\n", err, command.CommandPath())
		return exitUsage
	case ctx.Err() != nil && command.Name() != "serve": // which ends by a signal as a rule
		fmt.Fprintln(os.Stderr, "lintel: interrupted")
	case !errors.Is(err, errRefused):
		fmt.Fprintln(os.Stderr, "lintel:", err)
	}
	return exitFailed
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "lintel",
		Short: "Face recognition for doors",
		Long: `Lintel recognises faces at a door, and says over MQTT who is there.

  lintel enroll "Ada" ada.jpg                 teach it a face
  lintel serve --camera rtsp://camera/stream  watch a camera
  lintel events --follow                      see what it sees`,
		Version:       release,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.configFile, "config", "", "read the settings from this YAML `file`")
	flags.IntVar(&a.threads, "threads", 0, "use this many cores for recognition (default: as many as the work can use)")
	flags.BoolVar(&a.out.json, "json", false, "print one JSON object a line")

	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, c := range commands {
			c.GroupID = title
			root.AddCommand(c)
		}
	}
	group("People", a.enrollCommand(), a.peopleCommand(), a.consentCommand(), a.retentionCommand(), a.accessCommand(), a.clockCommand())
	group("The door", a.serveCommand(), a.camerasCommand(), a.doctorCommand(), a.doorCommand(), a.eventsCommand(), a.statusCommand(), a.checkCommand(), a.brokerCommand(), a.fleetCommand())
	group("The console and the API", a.signInCommand(), a.accountsCommand(), a.tokensCommand(), a.changesCommand())
	group("Keeping it safe", a.backupCommand(), a.restoreBackupCommand())
	group("Trying it out", a.identifyCommand(), a.verifyCommand(), a.replayCommand(), a.evalCommand())
	group("Models", a.setupCommand(), a.modelCommand(), a.benchCommand(), a.calibrateCommand())
	root.AddCommand(a.updateCommand(), a.versionCommand(), delegateCommand(), a.archiveCommand())
	return root
}
