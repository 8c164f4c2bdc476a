package broker

import (
	"crypto/tls"
	"fmt"
	"net"
	"path/filepath"
	"time"

	"lintel/agent/lan"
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
	certificate, err := keep(filepath.Join(o.DataDir, "broker.pem"),
		func() ([]byte, error) {
			return lan.SelfSigned("Lintel's broker on "+o.Device, append(lan.Names(), lan.Reachable(host)), validFrom, validUntil)
		},
		func(pem []byte) (tls.Certificate, error) { return tls.X509KeyPair(pem, pem) })
	if err != nil {
		return nil, fmt.Errorf("the embedded broker's certificate: %w", err)
	}
	return &certificate, nil
}
