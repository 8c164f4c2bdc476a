package main

import (
	"context"
	"errors"
	"net"

	"github.com/spf13/cobra"

	"lintel/agent/api"
	"lintel/agent/mqtt/broker"
)

type brokerResult struct {
	Host     string `json:"host"`
	Port     string `json:"port"`
	User     string `json:"user"`
	Password string `json:"password"`
}

func (a *app) brokerCommand() *cobra.Command {
	var doors bool
	c := &cobra.Command{
		Use:   "broker",
		Short: "Show the address and password of the embedded MQTT broker",
		Args:  needs(0, 0),
		RunE:  a.action(func(ctx context.Context, _ []string) error { return a.showBroker(ctx, doors) }),
	}
	c.Flags().BoolVar(&doors, "doors", false, "show the login that may also unlock doors")
	return c
}

func (a *app) showBroker(ctx context.Context, doors bool) error {
	status, err := ask(ctx, a, api.GetStatus, api.None{})
	if err != nil {
		return err
	}
	address := a.config.Broker.Listen
	if status.Daemon != nil {
		address = status.Daemon.EmbeddedBroker
	}
	if address == "" || status.Daemon == nil && !a.config.MQTT.URL.IsZero() {
		return errors.New("the embedded broker is not in use; subscribe at the broker that Lintel publishes to")
	}
	login := broker.SubscriberCredentials
	if doors {
		login = broker.KeyholderCredentials
	}
	credentials, err := login(string(a.config.DataDir))
	if err != nil {
		return err
	}
	r := brokerResult{User: credentials.User, Password: credentials.Password.Reveal()}
	if r.Host, r.Port, err = net.SplitHostPort(address); err != nil {
		return err
	}
	var rows table
	rows.add("Address", "%s", address)
	rows.add("User", "%s", r.User)
	rows.add("Password", "%s", r.Password)
	rows.add("Topics", "lintel/#")
	a.out.result(r, "%s", rows)
	return nil
}
