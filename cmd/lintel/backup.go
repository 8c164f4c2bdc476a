package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"lintel/agent/backup"
	"lintel/secret"
	"lintel/store"
)

const passphraseHelp = "read the passphrase from this `file`, instead of the terminal or standard input"

func (a *app) backupCommand() *cobra.Command {
	var passphraseFile string
	c := staysRoot(&cobra.Command{
		Use:   "backup FILE",
		Short: "Write people, rules, accounts, keys and the journal to one encrypted file",
		Long: `Write all of the data folder, its master key and the configuration to one file,
encrypted with a passphrase in the format of age. The daemon may go on running.`,
		Args: needs(1, 1),
		RunE: a.action(func(ctx context.Context, args []string) error { return a.backUp(ctx, args[0], passphraseFile) }),
	})
	c.Flags().StringVar(&passphraseFile, "passphrase-file", "", passphraseHelp)
	return c
}

func (a *app) backUp(ctx context.Context, path, passphraseFile string) error {
	if !store.Exists(string(a.config.DataDir)) {
		return fmt.Errorf("%s holds nothing to back up; for the system service, put sudo before the command", a.config.DataDir)
	}
	if err := checkReplaceable(path); err != nil {
		return err
	}
	var made backup.Manifest
	size, err := writeWhole(path, func(file io.Writer) error {
		passphrase, err := newPassphrase(ctx, passphraseFile)
		if err != nil {
			return err
		}
		encrypted, err := backup.Encrypt(file, passphrase)
		if err != nil {
			return err
		}
		if made, err = withArchive[backup.Manifest](ctx, a, []string{"pack"}, func(archive io.ReadWriter) error {
			bar := newBar("backing up", -1, showBytes)
			defer bar.Close()
			_, err := io.Copy(io.MultiWriter(encrypted, bar), archive)
			return err
		}); err != nil {
			return err
		}
		return encrypted.Close()
	})
	if err != nil {
		return err
	}
	made.Configuration = nil
	a.out.result(struct {
		File   string          `json:"file"`
		Bytes  int64           `json:"bytes"`
		Backup backup.Manifest `json:"backup"`
	}{path, size, made}, "backed up %s to %s (%.1f MB)", countPeople(made.People), plain(path), float64(size)/1e6)
	return nil
}

func countPeople(n int) string { return strings.Replace(count(n, "person"), "persons", "people", 1) }

// checkReplaceable lets a backup take the place of an earlier one, and of nothing else.
func checkReplaceable(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if info.Size() == 0 || backup.IsEncrypted(bufio.NewReader(file)) {
			return nil
		}
	}
	return fmt.Errorf("%s exists and is not a backup; name a new file, such as lintel.age", path)
}

// writeWhole gives the file its name once all of it is on the disk. It belongs to whoever typed sudo.
func writeWhole(path string, fill func(io.Writer) error) (size int64, err error) {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return 0, err
	}
	defer folder.Close()
	file, err := os.CreateTemp(folder.Name(), "."+filepath.Base(path)+".*")
	if err != nil {
		return 0, fmt.Errorf("cannot write in %s: %w", folder.Name(), errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if uid, err := strconv.Atoi(os.Getenv("SUDO_UID")); err == nil {
		gid, _ := strconv.Atoi(os.Getenv("SUDO_GID"))
		_ = file.Chown(uid, gid) // A memory stick's files have no owners.
	}
	if err := fill(file); err != nil {
		return 0, err
	}
	size, err = file.Seek(0, io.SeekCurrent)
	if err := cmp.Or(err, file.Sync()); err != nil {
		return 0, err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return 0, err
	}
	return size, folder.Sync()
}

func readPassphrase(ctx context.Context, file, prompt string) (secret.Text, error) {
	if file != "" {
		f, err := os.Open(file)
		if err != nil {
			return secret.Text{}, err
		}
		defer f.Close()
		return backup.ReadPassphrase(f)
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return backup.ReadPassphrase(os.Stdin)
	}
	typed, err := readSecret(ctx, prompt)
	if err != nil {
		return secret.Text{}, err
	}
	return backup.ReadPassphrase(strings.NewReader(typed))
}

// newPassphrase has one that is typed typed twice, as a slip would show only on the day of need.
func newPassphrase(ctx context.Context, file string) (secret.Text, error) {
	passphrase, err := readPassphrase(ctx, file, "passphrase")
	if err = cmp.Or(err, backup.CheckPassphrase(passphrase)); err != nil || file != "" || !term.IsTerminal(int(os.Stdin.Fd())) {
		return passphrase, err
	}
	again, err := readPassphrase(ctx, "", "passphrase again")
	if err == nil && again.Reveal() != passphrase.Reveal() {
		err = errors.New("the two passphrases differ; try again")
	}
	return passphrase, err
}
