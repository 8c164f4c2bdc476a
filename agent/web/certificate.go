package web

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/google/renameio/v2"

	"lintel/agent/config"
)

const (
	day = 24 * time.Hour
	// Apple's systems refuse a certificate that is valid for over 825 days.
	certificateLife = 820 * day
	renewBefore     = 90 * day
)

// loadCertificate reads the one that is given, or else Lintel's own, which it
// makes anew if there is none that will last.
func loadCertificate(c config.Config, names []string) (tls.Certificate, error) {
	if c.Console.Cert != "" {
		given, err := tls.LoadX509KeyPair(string(c.Console.Cert), string(c.Console.Key))
		if err != nil {
			err = fmt.Errorf("reading console.cert and console.key: %w", err)
		}
		return given, err
	}
	file := filepath.Join(string(c.DataDir), "console.pem")
	if own, err := tls.LoadX509KeyPair(file, file); err == nil && time.Until(own.Leaf.NotAfter) > renewBefore {
		return own, nil
	}
	made, err := selfSigned(c.Device, names)
	if err == nil {
		err = renameio.WriteFile(file, made, 0o600)
	}
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("making the console's certificate: %w", err)
	}
	return tls.X509KeyPair(made, made)
}

// selfSigned returns a certificate and its key, as PEM.
func selfSigned(device string, names []string) ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Lintel " + device},
		NotBefore:   time.Now().Add(-day),
		NotAfter:    time.Now().Add(certificateLife),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IPAddresses: append(ownAddresses(), net.IPv4(127, 0, 0, 1), net.IPv6loopback),
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...), err
}
