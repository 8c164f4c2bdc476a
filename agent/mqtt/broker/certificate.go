package broker

import (
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"lintel/agent/lan"
	"lintel/store/durable"
)

// Other doors pin the certificate, so it is never renewed, and its dates owe
// nothing to this board's clock. The second is RFC 5280's for no expiry.
var validFrom, validUntil = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)

// Certificate returns the one that the broker shows, or nil if it speaks no TLS.
// It is made on first use.
func (o Options) Certificate() (*tls.Certificate, error) {
	host, _, _ := net.SplitHostPort(o.address())
	if o.Plain || lan.IsLoopback(host) {
		return nil, nil
	}
	path := filepath.Join(o.DataDir, "broker.pem")
	err := durable.CreateOnce(path, func(temp string) error {
		made, err := lan.SelfSigned("Lintel's broker on "+o.Device, append(lan.Names(), lan.Reachable(host)), validFrom, validUntil)
		if err != nil {
			return err
		}
		return os.WriteFile(temp, made, 0o600)
	})
	if err != nil {
		return nil, fmt.Errorf("make the embedded broker's certificate: %w", err)
	}
	certificate, err := tls.LoadX509KeyPair(path, path)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w; delete it for a new certificate, and give its fingerprint to the other doors", path, err)
	}
	return &certificate, nil
}
