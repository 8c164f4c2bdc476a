package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"lintel/agent/api"
	"lintel/agent/backup"
	"lintel/agent/config"
	"lintel/store"
	"lintel/store/durable"
	"lintel/systemd"
)

// Backing up and restoring take two processes. The one that was typed keeps its
// rights, and handles the file and the passphrase. Its child becomes the data
// folder's owner, as any command does, and handles the plain archive.
const (
	archiveDescriptor     = 3
	restoredConfiguration = "restored.yaml"
)

var showBytes = progressbar.OptionShowBytes(true)

// archiveAnswer is what the child prints.
type archiveAnswer[T any] struct {
	Result  T
	Failure string
}

// withArchive runs the child, and has carry move the archive to or from it.
func withArchive[T any](ctx context.Context, a *app, args []string, carry func(archive io.ReadWriter) error) (none T, _ error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return none, err
	}
	const name = "archive"
	ours, theirs := os.NewFile(uintptr(ends[0]), name), os.NewFile(uintptr(ends[1]), name)
	defer ours.Close()
	var printed bytes.Buffer
	child := exec.CommandContext(ctx, "/proc/self/exe", append([]string{name, "--config", a.configFile}, args...)...)
	child.Stdout, child.Stderr, child.ExtraFiles = &printed, os.Stderr, []*os.File{theirs}
	child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) }
	if err := errors.Join(child.Start(), theirs.Close()); err != nil {
		return none, err
	}
	carried := errors.Join(carry(ours), ours.Close())
	ended := child.Wait()

	// A child that has hung up knows why. Any other fault of carrying is the cause of the child's.
	if carried != nil && !errors.Is(carried, syscall.EPIPE) && !errors.Is(carried, syscall.ECONNRESET) {
		return none, carried
	}
	var answer archiveAnswer[T]
	if json.Unmarshal(printed.Bytes(), &answer) != nil {
		return none, fmt.Errorf("the data folder was not reached (%w)", cmp.Or(ended, io.ErrUnexpectedEOF))
	} else if answer.Failure != "" {
		return none, errors.New(answer.Failure)
	}
	return answer.Result, carried
}

// archiveCommand is the child.
func (a *app) archiveCommand() *cobra.Command {
	c := parent("archive", "", archiveStep(a, "pack", 0, a.pack), archiveStep(a, "unpack", 1, a.unpack))
	c.Hidden = true
	return c
}

func archiveStep[T any](a *app, name string, arguments int, step func(context.Context, io.ReadWriter, []string) (T, error)) *cobra.Command {
	return &cobra.Command{Use: name, Args: cobra.ExactArgs(arguments), RunE: a.action(func(ctx context.Context, args []string) error {
		if _, err := syscall.Getpeername(archiveDescriptor); err != nil {
			return errors.New("this is a part of `lintel backup` and `lintel restore`; use those")
		}
		archive := os.NewFile(archiveDescriptor, "archive")
		defer archive.Close()
		// This ends a read or write that would else outlast an interrupt.
		defer context.AfterFunc(ctx, func() { _ = syscall.Shutdown(archiveDescriptor, syscall.SHUT_RDWR) })()
		result, err := step(ctx, archive, args)
		answer := archiveAnswer[T]{Result: result}
		if err != nil {
			answer.Failure = err.Error()
		}
		return json.NewEncoder(os.Stdout).Encode(answer)
	})}
}

func (a *app) pack(ctx context.Context, archive io.ReadWriter, _ []string) (m backup.Manifest, err error) {
	if m.Configuration, err = a.configurationText(); err != nil {
		return m, err
	}
	client, err := a.hold(ctx)
	if err != nil {
		return m, err
	}
	m.Release = release
	return client.BackUp(ctx, m, archive)
}

func (a *app) configurationText() ([]byte, error) {
	return os.ReadFile(cmp.Or(config.File(a.configFile), os.DevNull))
}

type unpacked struct {
	api.Restored
	// Configuration is where the backup's was left, if it differs from the one at ConfigurationHome.
	Configuration     string `json:"configuration,omitempty"`
	ConfigurationHome string `json:"configuration_home,omitempty"`
	// MasterKey is set if the folder now has one of its own.
	MasterKey []byte `json:"master_key,omitempty"`
}

func (a *app) unpack(ctx context.Context, archive io.ReadWriter, args []string) (u unpacked, err error) {
	u.Restored, err = api.Restore(ctx, a.config, httputil.NewChunkedReader(archive), args[0] == "true", a.log)
	switch {
	case errors.Is(err, store.ErrLocked):
		return u, errInUse
	case errors.Is(err, store.ErrOccupied):
		return u, fmt.Errorf("%w; add --replace to go back to the backup, and lose those enrolled since", err)
	case err != nil:
		return u, err
	}
	dir, saved := string(a.config.DataDir), u.Backup.Configuration
	u.Backup.Configuration = nil
	u.MasterKey, _ = os.ReadFile(filepath.Join(dir, store.MasterKeyFile))
	if present, _ := a.configurationText(); len(saved) > 0 && !bytes.Equal(present, saved) {
		path := filepath.Join(dir, restoredConfiguration)
		if err := durable.Replace(path, saved); err != nil {
			a.out.note("warning: the backup's configuration could not be written: %v", err)
		} else if u.Configuration, u.ConfigurationHome = path, config.File(a.configFile); u.ConfigurationHome == "" || u.ConfigurationHome == os.DevNull {
			u.ConfigurationHome = filepath.Join(systemd.ConfigDir, "lintel.yaml")
		}
	}
	return u, nil
}
