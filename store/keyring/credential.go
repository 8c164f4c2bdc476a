package keyring

import (
	"bytes"
	"os"
	"path/filepath"

	"lintel/store/durable"
	"lintel/systemd"
)

// masterKeyPath is the folder's own key, or else the one that systemd hands
// over. So a folder that is brought from elsewhere keeps working.
func masterKeyPath(dir string) string {
	own, credentials := filepath.Join(dir, MasterFile), os.Getenv("CREDENTIALS_DIRECTORY")
	if given := filepath.Join(credentials, systemd.MasterKeyName); credentials != "" && !durable.Exists(own) && durable.Exists(given) {
		return given
	}
	return own
}

// HandedOver reports whether systemd holds this master key.
func HandedOver(key []byte) bool {
	credentials := os.Getenv("CREDENTIALS_DIRECTORY")
	given, err := os.ReadFile(filepath.Join(credentials, systemd.MasterKeyName))
	return credentials != "" && err == nil && bytes.Equal(given, key)
}
