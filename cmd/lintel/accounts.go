package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"lintel/agent/api"
	"lintel/agent/auth"
)

// simple is a command with a fixed number of arguments, none of them a file.
func (a *app) simple(use, short string, work func(ctx context.Context, args []string) error) *cobra.Command {
	arguments := len(strings.Fields(use)) - 1
	return &cobra.Command{Use: use, Short: short, Args: needs(arguments, arguments), ValidArgsFunction: cobra.NoFileCompletions, RunE: a.action(work)}
}

func (a *app) accountsCommand() *cobra.Command {
	var role string
	list := a.simple("list", "List the accounts", func(ctx context.Context, _ []string) error {
		all, err := ask(ctx, a, api.ListAccounts, api.None{})
		return a.printHolders(err, "", all.Accounts...)
	})
	add := a.simple("add NAME", "Add an account, whose password is asked for or read from standard input", func(ctx context.Context, args []string) error {
		if err := auth.Role(role).Check(); err != nil {
			return usageError{err}
		}
		password, err := readSecret(ctx, "password")
		if err != nil {
			return err
		}
		h, err := ask(ctx, a, api.AddAccount, auth.Grant{Name: args[0], Role: auth.Role(role), Password: password})
		return a.printHolders(err, "added ", h)
	})
	roleFlag(add, &role)
	setRole := a.simple("role NAME ROLE", "Make an account a viewer, an operator or an admin", func(ctx context.Context, args []string) error {
		if err := auth.Role(args[1]).Check(); err != nil {
			return usageError{err}
		}
		h, err := ask(ctx, a, api.ChangeAccount, auth.Grant{Name: args[0], Role: auth.Role(args[1])})
		return a.printHolders(err, "changed ", h)
	})
	setPassword := a.simple("password NAME", "Give an account a new password, and end its sign-ins", func(ctx context.Context, args []string) error {
		password, err := readSecret(ctx, "password")
		if err != nil {
			return err
		}
		h, err := ask(ctx, a, api.ChangeAccount, auth.Grant{Name: args[0], Password: password})
		return a.printHolders(err, "changed ", h)
	})
	remove := a.simple("remove NAME", "Remove an account", func(ctx context.Context, args []string) error {
		h, err := ask(ctx, a, api.RemoveAccount, args[0])
		return a.printHolders(err, "removed ", h)
	})
	return parent("accounts", "Manage who may sign in to the console", list, add, setRole, setPassword, remove)
}

func (a *app) tokensCommand() *cobra.Command {
	var role string
	list := a.simple("list", "List the tokens", func(ctx context.Context, _ []string) error {
		all, err := ask(ctx, a, api.ListTokens, api.None{})
		return a.printHolders(err, "", all.Tokens...)
	})
	add := a.simple("add NAME", "Make a token, and print it this once", func(ctx context.Context, args []string) error {
		if err := auth.Role(role).Check(); err != nil {
			return usageError{err}
		}
		t, err := ask(ctx, a, api.AddToken, auth.Grant{Name: args[0], Role: auth.Role(role)})
		if err == nil {
			a.out.result(t, "%s", t.Token)
		}
		return err
	})
	roleFlag(add, &role)
	revoke := a.simple("revoke NAME", "Revoke a token, and end its streams", func(ctx context.Context, args []string) error {
		h, err := ask(ctx, a, api.RevokeToken, args[0])
		return a.printHolders(err, "revoked ", h)
	})
	return parent("tokens", "Manage the tokens with which programs use the HTTP API", list, add, revoke)
}

func (a *app) changesCommand() *cobra.Command {
	var last int
	c := a.simple("changes", "Print who changed what", func(ctx context.Context, _ []string) error {
		if last < 1 {
			return usageError{errors.New("--last must be 1 or more")}
		}
		page, err := ask(ctx, a, api.ListChanges, api.Paging{Limit: last})
		for _, c := range slices.Backward(page.Changes) {
			what := c.Detail
			if c.Person != nil {
				what = strings.TrimSpace(cmp.Or(c.Person.Name, c.Person.ID) + "  " + what)
			}
			a.out.result(c, "%s  %s %s  %s  %s", c.Time.Local().Format(time.DateTime), c.By.Kind, plain(c.By.Name), c.Action, plain(what))
		}
		return err
	})
	c.Flags().IntVarP(&last, "last", "n", 20, "print this many")
	return c
}

func roleFlag(c *cobra.Command, role *string) {
	c.Flags().StringVar(role, "role", string(auth.Viewer), "give this `role`: viewer, operator or admin")
}

// printHolders prints the result of a call, unless that failed.
func (a *app) printHolders(failure error, verb string, holders ...auth.Holder) error {
	for _, h := range holders {
		if failure == nil {
			a.out.result(h, "%s%s  %-8s  %s", verb, h.ID, h.Role, plain(h.Name))
		}
	}
	return failure
}

// readSecret takes no flag, since any user can read a command line.
func readSecret(ctx context.Context, what string) (string, error) {
	input := int(os.Stdin.Fd())
	var password string
	var err error
	if term.IsTerminal(input) {
		password, err = askSecret(input, what)
	} else if password, err = bufio.NewReader(io.LimitReader(os.Stdin, 4096)).ReadString('\n'); errors.Is(err, io.EOF) {
		err = nil
	}
	if password = strings.TrimRight(password, "\r\n"); err == nil && password == "" {
		err = fmt.Errorf("no %s was given", what)
	}
	return password, cmp.Or(ctx.Err(), err)
}

// askSecret reads in raw mode, where Ctrl-C ends the line and the echo comes back.
func askSecret(terminal int, what string) (string, error) {
	state, err := term.MakeRaw(terminal)
	if err != nil {
		return "", err
	}
	password, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, "").ReadPassword(strings.ToUpper(what[:1]) + what[1:] + ": ")
	if err != nil {
		err = fmt.Errorf("no %s was given: %w", what, err)
	}
	return password, errors.Join(err, term.Restore(terminal, state))
}
