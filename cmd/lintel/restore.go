package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http/httputil"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"lintel/agent/api"
	"lintel/agent/backup"
	"lintel/store"
	"lintel/systemd"
)

var errInUse = errors.New("Lintel is running on the data folder; stop it first (sudo systemctl stop lintel)") //nolint:staticcheck // It is a name.

func (a *app) restoreBackupCommand() *cobra.Command {
	var passphraseFile string
	var replace bool
	c := staysRoot(&cobra.Command{
		Use:   "restore FILE",
		Short: "Bring up a backup in the data folder",
		Long: `Put a backup in the place of the data folder's data. The daemon must be stopped.
Nothing changes unless the whole file is sound. The backup's configuration is
left beside the data for you to copy, as its pins are those of another board.`,
		Args: needs(1, 1),
		RunE: a.action(func(ctx context.Context, args []string) error {
			err := a.restore(ctx, args[0], passphraseFile, replace)
			if err != nil && !errors.Is(err, errRefused) {
				err = fmt.Errorf("cannot restore %s: %w", plain(args[0]), err)
			}
			return err
		}),
	})
	c.Flags().StringVar(&passphraseFile, "passphrase-file", "", passphraseHelp)
	c.Flags().BoolVar(&replace, "replace", false, "go back to the backup even though the folder holds people; those enrolled since are lost")
	return c
}

func (a *app) restore(ctx context.Context, path, passphraseFile string, replace bool) error {
	file, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer file.Close()
	content := bufio.NewReader(file)
	if !backup.IsEncrypted(content) {
		return backup.ErrNotBackup
	}
	if daemon, err := api.Dial(ctx, string(a.config.DataDir)); err == nil {
		return errors.Join(errInUse, daemon.Close())
	}
	passphrase, err := readPassphrase(ctx, passphraseFile, "passphrase")
	if err != nil {
		return err
	}
	decrypted, err := backup.Decrypt(content, passphrase)
	if err != nil {
		return err
	}
	r, err := withArchive[unpacked](ctx, a, []string{"unpack", strconv.FormatBool(replace)}, func(archive io.ReadWriter) error {
		// The last chunk, which only a sound file earns, is the child's leave to go ahead.
		chunks, bar := httputil.NewChunkedWriter(archive), newBar("restoring", -1, showBytes)
		defer bar.Close()
		if _, err := io.Copy(io.MultiWriter(chunks, bar), decrypted); err != nil {
			return err
		}
		return chunks.Close()
	})
	if err != nil {
		return err
	}
	if os.Geteuid() == 0 && a.config.DataDir == systemd.DataDir && r.MasterKey != nil {
		if err := adoptMasterKey(r.MasterKey); err != nil {
			a.out.note("warning: the master key stays in the data folder, where it works as well but guards less: %v", err)
		}
	}
	r.MasterKey = nil
	a.tellRestored(r)
	return nil
}

// adoptMasterKey moves the key out of the service's data folder. Until the last step the folder's own counts.
func adoptMasterKey(key []byte) error {
	if err := systemd.SetMasterKey(key); err != nil {
		return err
	}
	// The folder is the service's, whose links must not lead root out of it.
	folder, err := os.OpenRoot(systemd.DataDir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Remove(store.MasterKeyFile)
}

func (a *app) tellRestored(r unpacked) {
	a.out.result(r, "restored %s from the backup of %s, made on %s", countPeople(r.People), plain(r.Backup.Device), a.atSite(r.Backup.Time))
	if r.Damage != "" {
		a.out.note("warning: part of the backup cannot be read: %s", r.Damage)
	}
	if r.Removed > 0 {
		a.out.note("Not restored, because they were removed since: %s.", countPeople(r.Removed))
	}
	if r.Narrowed > 0 {
		a.out.note("Still suspended, or without a card, PIN or consent that was revoked since: %s.", countPeople(r.Narrowed))
	}
	switch {
	case r.Unread != "":
		a.out.note("warning: suspend people and revoke cards and tokens again if you did so after the backup, as this folder's own could not be read: %s", r.Unread)
	case !r.Own:
		a.out.note("Whoever or whatever was removed, suspended or revoked on another board after the backup is back: do that again.")
	}
	a.out.note("Groups, doors and rules are as they were then.")
	if r.Configuration != "" {
		a.out.note("The backup's configuration is not in use. It is in %s: check its pins and addresses, and copy it to %s.", r.Configuration, r.ConfigurationHome)
	}
}
