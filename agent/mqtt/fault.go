package mqtt

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"syscall"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

var (
	errLost     = errors.New("the connection was lost")
	errRefused  = errors.New("it refused the subscription to")
	errUnsteady = errors.New("the connection keeps being dropped; if another Lintel has this device name (by default the host name), set `device` on each; or else check that this user may publish under lintel/ and homeassistant/")
)

// explain puts a failure in plain words. They hold nothing that varies between
// attempts, so that a lasting fault is reported once.
func explain(to endpoint, err error) error {
	return fmt.Errorf("MQTT broker %s: %s", to.url.Host, plainWords(err))
}

func plainWords(err error) string {
	var (
		invalid x509.CertificateInvalidError
		op      *net.OpError
		timeout net.Error
	)
	switch {
	case errors.Is(err, errLost), errors.Is(err, errUnsteady), errors.Is(err, errRefused), errors.Is(err, errNotPinned):
		return err.Error()
	case errors.Is(err, packets.ErrorRefusedBadUsernameOrPassword), errors.Is(err, packets.ErrorRefusedNotAuthorised):
		return "it refused the sign-in; check the user name and password"
	case errors.Is(err, packets.ErrorRefusedIDRejected):
		return "it refused the client id; try a shorter device name of letters and digits"
	case errors.Is(err, packets.ErrorRefusedServerUnavailable):
		return "it is not taking clients at present"
	case errors.As(err, new(*net.DNSError)):
		return "its name cannot be looked up; check the address and the network"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "nothing is listening there; check that the broker is running, and its port"
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH), errors.As(err, &timeout) && timeout.Timeout():
		return "it does not answer; check the address and the network"
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return "its certificate is from an unknown authority; set the CA file, or the fingerprint that `lintel broker` shows there"
	case errors.As(err, new(x509.HostnameError)):
		return "its certificate is for another name; use an address that is among the certificate's alternative names"
	case errors.As(err, &invalid) && invalid.Reason == x509.Expired:
		return "its certificate has expired or is not valid yet; check it, and this device's clock"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "its certificate is not valid; check it, and the CA file"
	case errors.As(err, &op) && op.Op == "remote error":
		return fmt.Sprintf("it refused the TLS handshake (%v); check the client certificate", op.Err)
	}
	return "it hung up, or does not speak this protocol; check the port, the scheme (mqtt, mqtts, ws or wss) and any client certificate"
}
