package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"lintel/agent/config"
	"lintel/systemd"
	"lintel/systemd/sudo"
)

const (
	rootAnnotation = "stays-root"
	// leftRootFor holds the user's name, in a command that root typed.
	leftRootFor = "LINTEL_LEFT_ROOT_FOR"
)

// staysRoot marks a command that keeps root's rights. It must then load nothing
// from the data folder or the cache, and write nothing there.
func staysRoot(c *cobra.Command) *cobra.Command {
	c.Annotations = map[string]string{rootAnnotation: "yes"}
	return c
}

// leaveRoot runs root's command as the owner of the folders, if that is someone else, and then does not return.
func (a *app) leaveRoot(c *cobra.Command) error {
	if os.Geteuid() != 0 || c.Annotations[rootAnnotation] != "" {
		return nil
	}
	folders := []string{string(a.config.DataDir), string(a.config.CacheDir)}
	if err := systemd.RemakeFolders(folders...); err != nil {
		return err
	}
	owner, found := sudo.Owner(folders...)
	if !found {
		return nil
	}
	file := cmp.Or(config.File(a.configFile), os.DevNull)
	command := sudo.Command{
		Args: append([]string{os.Args[0]}, a.args...),
		Env: []string{
			"LINTEL_CONFIG=" + file, "LINTEL_DATA_DIR=" + string(a.config.DataDir), "LINTEL_CACHE_DIR=" + string(a.config.CacheDir),
			leftRootFor + "=" + owner.Name,
		},
		Lend: append(mayBePaths(a.args), file, a.config.Mirror),
	}
	if owner.Name == systemd.User {
		key, err := systemd.MasterKey()
		if err != nil {
			return err
		} else if key != nil {
			command.Credentials = map[string][]byte{systemd.MasterKeyName: key}
		}
	}
	return owner.Exec(command)
}

// mayBePaths lists the arguments, and the values of flags that are written --flag=value.
func mayBePaths(args []string) (words []string) {
	for _, arg := range args {
		if _, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(arg, "--") {
			words = append(words, value)
		}
		words = append(words, arg)
	}
	return words
}

// explainDenial spares root the puzzle of being refused a file.
func explainDenial(err error) error {
	if user := os.Getenv(leftRootFor); user != "" && errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; under sudo Lintel runs as the user %s, so name a folder that it may use, such as /var/tmp", err, user)
	}
	return err
}
