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
	publisherUser  = "lintel-daemon"
	passwordFile   = "broker.password"
)

// Credentials let a client in.
type Credentials struct {
	User     string
	Password secret.Text
}

// SubscriberCredentials returns what subscribers sign in with. The password is
// made on first use, and kept in the data folder.
func SubscriberCredentials(dataDir string) (Credentials, error) {
	path := filepath.Join(dataDir, passwordFile)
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
	return Credentials{User: subscriberUser, Password: secret.New(password)}, nil
}

func (c Credentials) admit(user, password []byte) bool {
	return string(user) == c.User && subtle.ConstantTimeCompare(password, []byte(c.Password.Reveal())) == 1
}
