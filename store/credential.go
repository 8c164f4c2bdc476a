package store

import (
	"os"
	"path/filepath"

	"lintel/store/durable"
	"lintel/systemd"
)

// masterKeyPath is the folder's own key, or else the one that systemd hands
// over. So a folder that is brought from elsewhere keeps working.
func masterKeyPath(dir string) string {
	own, credentials := filepath.Join(dir, masterFile), os.Getenv("CREDENTIALS_DIRECTORY")
	if given := filepath.Join(credentials, systemd.MasterKeyName); credentials != "" && !durable.Exists(own) && durable.Exists(given) {
		return given
	}
	return own
}
