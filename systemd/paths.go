// Package systemd names the places of the system service, whose units and
// packaging lie in this folder.
package systemd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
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

const (
	masterKeyFile = "/var/lib/lintel/" + MasterKeyName
	sealedKeyFile = masterKeyFile + ".sealed"
)

// account gives the ids of the service's user, whom only an installation makes.
func account() (uid, gid int, exists bool) {
	u, err := user.Lookup(User)
	if err != nil || u.HomeDir != CacheDir {
		return 0, 0, false
	}
	uid, uidErr := strconv.Atoi(u.Uid)
	gid, gidErr := strconv.Atoi(u.Gid)
	return uid, gid, uidErr == nil && gidErr == nil
}

// ServiceIsOurs reports whether the service has been installed, and this process is root's or its user's.
func ServiceIsOurs() bool {
	uid, _, exists := account()
	return exists && (os.Geteuid() == 0 || os.Geteuid() == uid)
}

// RemakeFolders brings back those of the folders that are the service's and have
// been deleted, as its next start would. Otherwise root would make them its own.
func RemakeFolders(folders ...string) error {
	uid, gid, exists := account()
	for _, folder := range folders {
		if _, err := os.Lstat(folder); !exists || folder != DataDir && folder != CacheDir || err == nil {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(folder), 0o755), os.Mkdir(folder, 0o700), os.Chown(folder, uid, gid)); err != nil {
			return err
		}
	}
	return nil
}

// MasterKey reads, as root, the credential that systemd hands the service. It is nil if there is none.
func MasterKey() ([]byte, error) {
	if key, err := os.ReadFile(masterKeyFile); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	if _, err := os.Stat(sealedKeyFile); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	unseal := exec.Command("systemd-creds", "decrypt", "--name="+MasterKeyName, sealedKeyFile, "-")
	unseal.Stderr = os.Stderr
	key, err := unseal.Output()
	if err != nil {
		return nil, fmt.Errorf("cannot unseal %s: %w; put your copy of the key back as %s", sealedKeyFile, err, masterKeyFile)
	}
	return key, nil
}
