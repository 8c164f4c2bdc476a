package broker

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"lintel/secret"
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
	password, err := keep(path, func() ([]byte, error) { return []byte(rand.Text() + "\n"), nil }, parsePassword)
	if err != nil {
		return Credentials{}, fmt.Errorf("the embedded broker's password: %w", err)
	}
	return Credentials{User: user, Password: secret.New(password)}, nil
}

// parsePassword refuses what a power cut leaves: nothing, or zeros.
func parsePassword(content []byte) (string, error) {
	password := strings.TrimSpace(string(content))
	if password == "" || strings.ContainsRune(password, 0) {
		return "", errors.New("the file holds none")
	}
	return password, nil
}

func (c Credentials) admit(user, password []byte) bool {
	return string(user) == c.User && subtle.ConstantTimeCompare(password, []byte(c.Password.Reveal())) == 1
}
