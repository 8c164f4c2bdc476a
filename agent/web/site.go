package web

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/netutil"

	"lintel/agent/config"
	"lintel/agent/lan"
)

// maxConnections keeps a crowd of them, signed in or not, from taking the doors' memory. More wait their turn.
const maxConnections = 512

// Site is the address at which the console is served.
type Site struct {
	net.Listener
	// URL is the one to give people.
	URL string
	// Fingerprint is the SHA-256 of the certificate, if there is TLS.
	Fingerprint string

	// names are those that it answers to, besides IP addresses.
	names []string
}

// Listen opens the site at address. Off loopback it speaks TLS, unless c says otherwise.
func Listen(address string, c config.Config) (*Site, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	host, _, _ := net.SplitHostPort(address)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	listener = netutil.LimitListener(listener, maxConnections)
	s := &Site{Listener: listener, URL: URL(net.JoinHostPort(host, port), c.Console), names: knownNames(host, c.Console)}
	if !usesTLS(host, c.Console) {
		return s, nil
	}
	certificate, err := loadCertificate(c, s.names)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	if c.Console.Cert != "" {
		s.names = append(s.names, certificate.Leaf.DNSNames...)
	}
	s.Fingerprint = lan.Fingerprint(certificate)
	s.Listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}})
	return s, nil
}

// URL is where people find a console that listens at address.
func URL(address string, c config.Console) string {
	host, port, _ := net.SplitHostPort(address)
	site := url.URL{Scheme: "http"}
	if usesTLS(host, c) {
		site.Scheme = "https"
	}
	site.Host = net.JoinHostPort(lan.Reachable(host), port)
	return cmp.Or(strings.TrimSuffix(c.URL, "/"), site.String())
}

func usesTLS(host string, c config.Console) bool {
	return c.Cert != "" || !lan.IsLoopback(host) && !c.PlainHTTP
}

func knownNames(listenHost string, c config.Console) []string {
	names := slices.Concat(lan.Names(), []string{listenHost}, c.Hosts)
	if given, err := url.Parse(c.URL); err == nil {
		names = append(names, given.Hostname())
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// answersTo keeps out the pages of a site whose name has been pointed at this
// machine (DNS rebinding). An IP address cannot be pointed anywhere.
func (s *Site) answersTo(hostAndPort string) bool {
	host := strings.TrimSuffix((&url.URL{Host: hostAndPort}).Hostname(), ".")
	_, notIP := netip.ParseAddr(host)
	return notIP == nil || slices.ContainsFunc(s.names, func(name string) bool { return strings.EqualFold(name, host) })
}

// cookieName holds the port, as browsers share cookies among a host's ports.
func (s *Site) cookieName() string { return fmt.Sprint("lintel-", s.Addr().(*net.TCPAddr).Port) }

func (s *Site) cookie(secret string, seconds int) *http.Cookie {
	return &http.Cookie{
		Name: s.cookieName(), Value: secret, Path: "/", MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: s.Fingerprint != "" || strings.HasPrefix(s.URL, "https:"),
	}
}
