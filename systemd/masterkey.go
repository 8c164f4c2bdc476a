package systemd

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"

	"lintel/store/durable"
)

// SetMasterKey makes key, as root, the credential that systemd hands the service,
// sealed if the one before was. That one is kept, for any folder that was set aside.
func SetMasterKey(key []byte) (err error) {
	file := masterKeyFile
	if !durable.Exists(file) && durable.Exists(sealedKeyFile) {
		seal := exec.Command("systemd-creds", "encrypt", "--name="+MasterKeyName, "-", "-")
		seal.Stdin, seal.Stderr, file = bytes.NewReader(key), os.Stderr, sealedKeyFile
		if key, err = seal.Output(); err != nil {
			return fmt.Errorf("cannot seal the key: %w", err)
		}
	}
	old, err := os.ReadFile(file)
	if err == nil {
		err = durable.Replace(file+".before", old)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return durable.Replace(file, key)
}
