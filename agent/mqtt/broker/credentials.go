package broker

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"lintel/secret"
	"lintel/store/durable"
)

const (
	subscriberUser = "lintel"
	keyholderUser  = "lintel-doors"
	publisherUser  = "lintel-daemon"
)

// Credentials let a client in.
type Credentials struct {
	User     string
	Password secret.Text
}

// SubscriberCredentials returns what subscribers sign in with.
func SubscriberCredentials(dataDir string) (Credentials, error) {
	return stored(subscriberUser, filepath.Join(dataDir, "broker.password"))
}

// KeyholderCredentials returns those of a subscriber who may also command doors.
func KeyholderCredentials(dataDir string) (Credentials, error) {
	return stored(keyholderUser, filepath.Join(dataDir, "broker-doors.password"))
}

// stored makes the password on first use.
func stored(user, path string) (Credentials, error) {
	if err := durable.WriteOnce(path, []byte(rand.Text()+"\n")); err != nil {
		return Credentials{}, fmt.Errorf("create the embedded broker's password: %w", err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return Credentials{}, fmt.Errorf("read the embedded broker's password: %w", err)
	}
	password := strings.TrimSpace(string(content))
	if password == "" {
		return Credentials{}, fmt.Errorf("%s is empty; delete it, and a new password will be made", path)
	}
	return Credentials{User: user, Password: secret.New(password)}, nil
}

func (c Credentials) admit(user, password []byte) bool {
	return string(user) == c.User && subtle.ConstantTimeCompare(password, []byte(c.Password.Reveal())) == 1
}
