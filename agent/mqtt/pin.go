package mqtt

import (
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"strings"
)

var errNotPinned = errors.New("its certificate is not the one in mqtt.fingerprint; if it has a new one, `lintel broker` there shows the fingerprint")

// pin has config trust one certificate alone, whatever its names and dates: a
// board may have no clock, and its broker no lasting address.
func pin(config *tls.Config, fingerprint string) error {
	if fingerprint == "" {
		return nil
	}
	want, err := hex.DecodeString(strings.ReplaceAll(strings.TrimSpace(fingerprint), ":", ""))
	if err != nil || len(want) != sha256.Size {
		return errors.New("the broker's fingerprint must be a SHA-256: 64 hexadecimal digits, with or without colons")
	}
	if config.RootCAs != nil {
		return errors.New("give the broker's ca or its fingerprint, not both")
	}
	config.InsecureSkipVerify = true // VerifyConnection takes its place
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if seen := sha256.Sum256(state.PeerCertificates[0].Raw); !bytes.Equal(seen[:], want) {
			return errNotPinned
		}
		return nil
	}
	return nil
}
