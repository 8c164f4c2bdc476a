package main

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/cobra"

	"lintel/agent/api"
	"lintel/agent/lan"
	"lintel/agent/mqtt/broker"
)

type brokerResult struct {
	Host string `json:"host"`
	Port string `json:"port"`
	// URL has the scheme, and Fingerprint is absent without TLS.
	URL         string `json:"url"`
	Fingerprint string `json:"fingerprint,omitempty"`
	User        string `json:"user"`
	Password    string `json:"password"`

	certificate *tls.Certificate
}

type brokerDevice struct {
	Device string `json:"device"`
}

func (a *app) brokerCommand() *cobra.Command {
	var doors bool
	c := a.simple("broker", "Show how to sign in to the embedded MQTT broker, and let other doors in", func(ctx context.Context, _ []string) error {
		return a.showBroker(ctx, doors)
	})
	c.Flags().BoolVar(&doors, "doors", false, "show the login that may also unlock doors")
	c.AddCommand(
		a.simple("add DEVICE", "Make a login for another Lintel, and print its settings this once", a.addBrokerDevice),
		a.simple("list", "List the other Lintels that have a login", a.listBrokerDevices),
		a.simple("remove DEVICE", "Take a login away, and disconnect its device", a.removeBrokerDevice),
		a.simple("certificate", "Print the certificate, for a subscriber's CA file", a.printBrokerCertificate),
	)
	return c
}

// findBroker asks the daemon where the broker is, or else the configuration where it will be.
func (a *app) findBroker(ctx context.Context) (r brokerResult, err error) {
	status, err := ask(ctx, a, api.GetStatus, api.None{})
	if err != nil {
		return r, err
	}
	options := a.config.EmbeddedBroker()
	if status.Daemon != nil {
		options.Listen = status.Daemon.EmbeddedBroker
	}
	if options.Listen == "" || status.Daemon == nil && !a.config.MQTT.URL.IsZero() {
		return r, errors.New("the embedded broker is not in use; subscribe at the broker that Lintel publishes to")
	}
	if r.Host, r.Port, err = net.SplitHostPort(options.Listen); err != nil {
		return r, err
	}
	r.Host, r.URL = lan.Reachable(r.Host), "mqtt://"
	if r.certificate, err = options.Certificate(); r.certificate != nil {
		r.URL, r.Fingerprint = "mqtts://", lan.Fingerprint(*r.certificate)
	}
	r.URL += net.JoinHostPort(r.Host, r.Port)
	return r, err
}

func (a *app) showBroker(ctx context.Context, doors bool) error {
	r, err := a.findBroker(ctx)
	if err != nil {
		return err
	}
	login := broker.SubscriberCredentials
	if doors {
		login = broker.KeyholderCredentials
	}
	credentials, err := login(string(a.config.DataDir))
	if err != nil {
		return err
	}
	r.User, r.Password = credentials.User, credentials.Password.Reveal()
	var rows table
	rows.add("Address", "%s", net.JoinHostPort(r.Host, r.Port))
	if r.certificate != nil {
		rows.add("TLS", "trust what `lintel broker certificate` prints, or the fingerprint %s", r.Fingerprint)
	}
	rows.add("User", "%s", r.User)
	rows.add("Password", "%s", r.Password)
	rows.add("Topics", "lintel/#")
	a.out.result(r, "%s", rows)
	return nil
}

func (a *app) addBrokerDevice(ctx context.Context, args []string) error {
	r, err := a.findBroker(ctx)
	if err != nil {
		return err
	}
	login, err := ask(ctx, a, api.AddBrokerDevice, args[0])
	if err != nil {
		return err
	}
	if lan.IsLoopback(r.Host) {
		a.out.note("No other machine can reach this broker yet. With this one on a network, %s. Then run this again.", openBroker)
	}
	r.User, r.Password = login.User, login.Password
	// Names are printable, so Go's quoting is YAML's.
	settings := fmt.Sprintf("# For the configuration of %[1]s. The password is shown this once.\ndevice: %[1]q\nmqtt:\n  url: %q\n  user: %q\n  password: %q\n", args[0], r.URL, r.User, r.Password)
	if r.certificate != nil {
		settings += fmt.Sprintf("  fingerprint: %q", r.Fingerprint)
	}
	a.out.result(r, "%s", strings.TrimSpace(settings))
	return nil
}

const openBroker = "put `broker: {listen: ':8883'}` in the configuration, and reload"

func (a *app) listBrokerDevices(context.Context, []string) error {
	names, err := a.config.EmbeddedBroker().Devices()
	for _, name := range names {
		a.out.result(brokerDevice{name}, "%s", plain(name))
	}
	return err
}

func (a *app) removeBrokerDevice(ctx context.Context, args []string) error {
	_, err := ask(ctx, a, api.RemoveBrokerDevice, args[0])
	return a.done(err, brokerDevice{args[0]}, "removed %s", plain(args[0]))
}

func (a *app) printBrokerCertificate(ctx context.Context, _ []string) error {
	r, err := a.findBroker(ctx)
	if err != nil {
		return err
	}
	if r.certificate == nil {
		return errors.New("the embedded broker speaks no TLS on loopback, or with broker.plain; " + openBroker)
	}
	text := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.certificate.Leaf.Raw}))
	a.out.result(struct {
		Certificate string `json:"certificate"`
	}{text}, "%s", strings.TrimSpace(text))
	return nil
}
