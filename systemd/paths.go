// Package systemd names the places of the system service, whose units and
// packaging lie in this folder.
package systemd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
)

// The service's user and folders, as lintel.service has them.
const (
	User      = "lintel"
	ConfigDir = "/etc/lintel"
	DataDir   = "/var/lib/lintel/data"
	CacheDir  = "/var/cache/lintel"
)

// MasterKeyName is that of the credential.
const MasterKeyName = "master.key"

const masterKeyFile = "/var/lib/lintel/" + MasterKeyName

// ServiceIsOurs reports whether the service has been installed, and this process is root's or its user's.
func ServiceIsOurs() bool {
	info, err := os.Stat(DataDir)
	return err == nil && (os.Geteuid() == 0 || os.Geteuid() == int(info.Sys().(*syscall.Stat_t).Uid))
}

// MasterKey reads, as root, the credential that systemd hands the service. It is nil if there is none.
func MasterKey() ([]byte, error) {
	if key, err := os.ReadFile(masterKeyFile); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	const sealed = masterKeyFile + ".sealed"
	if _, err := os.Stat(sealed); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	unseal := exec.Command("systemd-creds", "decrypt", "--name="+MasterKeyName, sealed, "-")
	unseal.Stderr = os.Stderr
	key, err := unseal.Output()
	if err != nil {
		return nil, fmt.Errorf("cannot unseal %s: %w; put your copy of the key back as %s", sealed, err, masterKeyFile)
	}
	return key, nil
}
