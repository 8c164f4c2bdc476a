package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"rsc.io/qr"

	"lintel/agent/api"
	"lintel/agent/config"
	"lintel/agent/lan"
	"lintel/agent/web"
)

type signInResult struct {
	URL     string    `json:"url"`
	Code    string    `json:"code"`
	Expires time.Time `json:"expires"`
	// Certificate is its SHA-256, to hold against what the browser shows.
	Certificate string `json:"certificate,omitempty"`
}

func (a *app) signInCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sign-in",
		Short: "Print a one-time link that makes an admin of the console, or resets a password",
		Long: `Print a link to the console that works once, within an hour. Whoever opens it
chooses a name and a password, and is an admin. To reset a forgotten password,
give that account's name.`,
		Args: needs(0, 0),
		RunE: a.action(func(ctx context.Context, _ []string) error {
			client, err := a.hold(ctx)
			if err != nil {
				return err
			}
			return a.printLink(ctx, client)
		}),
	}
}

func (a *app) printLink(ctx context.Context, client *api.Client) error {
	status, statusErr := api.GetStatus.Call(ctx, client, api.None{})
	ticket, err := api.Invite.Call(ctx, client, api.None{})
	if err := errors.Join(statusErr, err); err != nil {
		return err
	}
	site := status.Daemon
	if site == nil {
		site = &api.DaemonStatus{Console: web.URL(cmp.Or(a.config.Listen, config.UsualListen), a.config.Console)}
		a.out.note("No daemon serves %s. Start `lintel serve` before you open the link. If it is running, as another user or with "+
			"another configuration, this link will not work: run `lintel sign-in` as that user, with that configuration.", a.config.DataDir)
	}
	r := signInResult{site.Console + "/#/welcome/" + ticket.Secret, ticket.Secret, ticket.Expires, site.Certificate}
	text := "Open this link within an hour, to choose a name and a password. It works once.\n\n  " + r.URL + "\n"
	if r.Certificate != "" {
		text += "\nIf the browser warns of the certificate, check that its SHA-256 is\n  " + r.Certificate + "\n"
	}
	if address, err := url.Parse(site.Console); err == nil && lan.IsLoopback(address.Hostname()) {
		text += "\nIt opens on this machine alone. For a phone, the machine must be on a network, and Lintel must listen there:\n" +
			"set `listen: ':8470'` in the configuration, or serve with `--listen :8470`.\n"
	}
	if onTerminal(os.Stdout) {
		text = qrCode(r.URL) + "\n" + text
	}
	a.out.result(r, "%s", text)
	return nil
}

// qrCode draws two rows of the code in each line, black on white in any theme.
func qrCode(text string) string {
	const margin = 3
	code, err := qr.Encode(text, qr.L)
	if err != nil {
		return ""
	}
	blocks := map[[2]bool]rune{{false, false}: ' ', {true, false}: '▀', {false, true}: '▄', {true, true}: '█'}
	var drawn strings.Builder
	for y := -margin; y < code.Size+margin; y += 2 {
		var line []rune
		for x := -margin; x < code.Size+margin; x++ {
			line = append(line, blocks[[2]bool{code.Black(x, y), code.Black(x, y+1)}])
		}
		fmt.Fprintf(&drawn, "  \x1b[30;107m%s\x1b[0m\n", string(line))
	}
	return drawn.String()
}
