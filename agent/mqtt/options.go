package mqtt

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"lintel/secret"
)

const (
	maxDeviceBytes = 128
	// maxCredentialBytes is what an MQTT string can hold.
	maxCredentialBytes = 65535
)

// Options says where and as whom to publish.
type Options struct {
	// URL is mqtt://, mqtts://, ws:// or wss://. It may hold user:password@,
	// raw or percent-encoded.
	URL secret.Text
	// User and Password take the place of the URL's.
	User     string
	Password secret.Text
	// CA, Cert and Key are PEM files. CA replaces the system's authorities.
	CA, Cert, Key string
	// Fingerprint is the SHA-256 of the one certificate to trust, in place of any authority.
	Fingerprint string
	// Device is the middle part of every topic.
	Device string
	Log    *slog.Logger
	// OnHealth is told when the fault changes, and nil when it has ended.
	OnHealth func(err error)
}

// Validate checks the options, and the files that they name, without connecting.
func (o Options) Validate() error {
	_, err := o.endpoint()
	return err
}

// ValidateDevice checks that a device's name can stand in a topic.
func ValidateDevice(device string) error {
	if !fit(device, maxDeviceBytes, "/+#") {
		return fmt.Errorf("the device name %.40q cannot be part of an MQTT topic; use 1 to %d bytes of printable text without / + or #", device, maxDeviceBytes)
	}
	return nil
}

// endpoint is a broker, and what it takes to be let in.
type endpoint struct {
	url      *url.URL // with a port, and without credentials
	user     string
	password secret.Text
	tls      *tls.Config // nil without TLS
}

func (o Options) endpoint() (endpoint, error) {
	e, err := parseURL(o.URL)
	if err != nil {
		return e, err
	}
	e.user = cmp.Or(o.User, e.user)
	if !o.Password.IsZero() {
		e.password = o.Password
	}
	switch {
	case e.user == "" && !e.password.IsZero():
		return e, errors.New("the broker's password needs a user name too")
	case len(e.user) > maxCredentialBytes || len(e.password.Reveal()) > maxCredentialBytes:
		return e, fmt.Errorf("the broker's user name and password may have at most %d bytes each", maxCredentialBytes)
	case e.url.Scheme == "mqtts" || e.url.Scheme == "wss":
		if e.tls, err = o.tlsConfig(); err != nil {
			return e, err
		}
	case o.CA != "" || o.Cert != "" || o.Key != "" || o.Fingerprint != "":
		return e, fmt.Errorf("certificates are set, but %s:// is not encrypted; use %[1]ss://", e.url.Scheme)
	}
	return e, ValidateDevice(o.Device)
}

// parseURL never quotes the address in an error, as a mistyped one may have
// its password anywhere.
func parseURL(address secret.Text) (e endpoint, err error) {
	scheme, _, _ := strings.Cut(strings.TrimSpace(address.Reveal()), "://")
	scheme = strings.ToLower(scheme)
	scheme = cmp.Or(map[string]string{"tcp": "mqtt", "ssl": "mqtts", "tls": "mqtts"}[scheme], scheme) // as paho spells them
	port, ok := map[string]string{"mqtt": "1883", "mqtts": "8883", "ws": "80", "wss": "443"}[scheme]
	if !ok {
		return e, errors.New("the broker's address must begin with mqtt://, mqtts://, ws:// or wss://")
	}
	var logins []secret.Login
	if e.url, logins, err = address.SplitURL(); err != nil {
		return e, errors.New("the broker's address must look like mqtt://host, mqtt://host:1883 or mqtt://user:password@host")
	}
	e.url.Scheme, e.user, e.password = scheme, logins[0].User, logins[0].Password
	port = cmp.Or(e.url.Port(), port)
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return e, errors.New("the broker's port must be from 1 to 65535")
	}
	e.url.Host = net.JoinHostPort(e.url.Hostname(), port)
	if !e.websocket() && (strings.Trim(e.url.Path, "/") != "" || e.url.RawQuery != "") {
		return e, fmt.Errorf("an %s:// address ends with its host or port; topics are set by the device's name", scheme)
	}
	return e, nil
}

func (e endpoint) websocket() bool { return strings.HasPrefix(e.url.Scheme, "ws") }

func (o Options) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if o.CA != "" {
		pem, err := os.ReadFile(o.CA)
		if err != nil {
			return nil, fmt.Errorf("read the broker's CA: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no certificate; the broker's CA must be in PEM form", o.CA)
		}
	}
	if (o.Cert == "") != (o.Key == "") {
		return nil, errors.New("a client certificate and its key go together; set both or neither")
	}
	if o.Cert != "" {
		pair, err := tls.LoadX509KeyPair(o.Cert, o.Key)
		if err != nil {
			return nil, fmt.Errorf("read the client certificate %s and its key %s: %w", o.Cert, o.Key, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, pin(config, o.Fingerprint)
}
