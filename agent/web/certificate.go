package web

import (
	"crypto/tls"
	"fmt"
	"path/filepath"
	"time"

	"lintel/agent/config"
	"lintel/agent/lan"
	"lintel/store/durable"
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
	made, err := lan.SelfSigned("Lintel "+c.Device, names, time.Now().Add(-day), time.Now().Add(certificateLife))
	if err == nil {
		err = durable.Replace(file, made)
	}
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("making the console's certificate: %w", err)
	}
	return tls.X509KeyPair(made, made)
}
