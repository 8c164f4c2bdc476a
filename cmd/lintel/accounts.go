package main

import (
	"context"

	"github.com/spf13/cobra"

	"lintel/agent/api"
	"lintel/agent/auth"
)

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
		return a.done(err, t, "%s", t.Token)
	})
	roleFlag(add, &role)
	revoke := a.simple("revoke NAME", "Revoke a token, and end its streams", func(ctx context.Context, args []string) error {
		h, err := ask(ctx, a, api.RevokeToken, args[0])
		return a.printHolders(err, "revoked ", h)
	})
	return parent("tokens", "Manage the tokens with which programs use the HTTP API", list, add, revoke)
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
