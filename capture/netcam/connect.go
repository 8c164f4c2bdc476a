// Package netcam fetches compressed video from network cameras for
// lintel-capture. Its errors are wire.Faults that name the step that failed.
package netcam

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"

	"lintel/capture/wire"
)

const timeout = 10 * time.Second

var errLogin = &wire.Fault{Step: wire.SignIn, Cause: "the camera refused the login; check the user and password"}

// withLogins dials with each login until one is not refused.
func withLogins[T any](logins []wire.Login, dial func(wire.Login) (T, error)) (connection T, err error) {
	for _, login := range logins {
		if connection, err = dial(login); !errors.Is(err, errLogin) {
			break
		}
	}
	return connection, err
}

// trust checks certificates as a browser does, or else against one fingerprint.
func trust(fingerprint string) *tls.Config {
	if fingerprint == "" {
		return &tls.Config{}
	}
	return &tls.Config{
		InsecureSkipVerify: true, // VerifyConnection takes its place
		VerifyConnection: func(state tls.ConnectionState) error {
			if seen := fingerprintOf(state.PeerCertificates[0].Raw); seen != fingerprint {
				return &wire.Fault{Step: wire.Connect, Cause: "the camera's certificate is not the configured one; its fingerprint is " + seen}
			}
			return nil
		},
	}
}

func fingerprintOf(certificate []byte) string {
	sum := sha256.Sum256(certificate)
	return hex.EncodeToString(sum[:])
}

// statusFault explains a status code, which RTSP shares with HTTP.
func statusFault(code int) error {
	switch code {
	case http.StatusUnauthorized, http.StatusForbidden:
		return errLogin
	case http.StatusNotFound:
		return &wire.Fault{Step: wire.Stream, Cause: "the camera has no stream at this path; see its manual for the URL"}
	}
	return &wire.Fault{Step: wire.Stream, Cause: fmt.Sprintf("the camera answered with status %d; check the URL's path, and how many viewers it allows", code)}
}

// connectFault explains a failure to reach a camera's stream.
func connectFault(err error) error {
	if fault, ok := errors.AsType[*wire.Fault](err); ok {
		return fault
	}
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	var (
		name        *net.DNSError
		certificate *tls.CertificateVerificationError
		network     net.Error
	)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return &wire.Fault{Step: wire.Connect, Cause: "the connection was refused; check the port, and that the camera's stream is switched on"}
	case errors.As(err, &name):
		return &wire.Fault{Step: wire.Address, Cause: "the camera's host name is not known; check it, or use its IP address"}
	case errors.As(err, &certificate):
		return &wire.Fault{Step: wire.Connect, Cause: "the camera's certificate is not trusted; if it is the camera's own, set the fingerprint " +
			fingerprintOf(certificate.UnverifiedCertificates[0].Raw)}
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH), errors.As(err, &network) && network.Timeout():
		return &wire.Fault{Step: wire.Connect, Cause: "the camera does not answer; check its address, power and network"}
	}
	return &wire.Fault{Step: wire.Connect, Cause: "the camera's answer was not understood; check the URL's protocol and port", Detail: err.Error()}
}

func lostFault(err error) error {
	return &wire.Fault{Step: wire.Stream, Cause: "the connection to the camera was lost", Detail: err.Error()}
}
