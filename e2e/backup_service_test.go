//go:build thorough

package e2e

import (
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// asInstalled lays out the service's user and folders in mounts of the test's own, and so needs root.
const asInstalled = `set -eux
install -d lib; mount --bind lib /var/lib; mount -t tmpfs -o mode=755 none /var/cache
{ grep -v ^lintel: /etc/passwd; echo lintel:x:987:987::/var/cache/lintel:/bin/false; } >/var/lib/passwd; mount --bind /var/lib/passwd /etc/passwd
unset LINTEL_DATA_DIR LINTEL_CACHE_DIR; export SUDO_UID=1234 SUDO_GID=1234
new_board() { rm -rf /var/lib/lintel; install -d /var/lib/lintel; (umask 077; head -c 32 /dev/urandom >/var/lib/lintel/master.key); "$lintel" people add "$1"; }
`

func TestBackingUpTheSystemService(t *testing.T) {
	s := bareSite(t)
	s.locked()
	c := exec.Command("unshare", "--mount", "sh", "-c", asInstalled+`
new_board Ada; cp /var/lib/lintel/master.key first.key
"$lintel" backup hall.age --passphrase-file passphrase
test "$(stat -c %u:%a hall.age)" = 1234:600

restored() {
	"$lintel" restore hall.age --replace <passphrase
	test "$("$lintel" people list --json | grep -c .)" = 1; "$lintel" people show Ada; "$lintel" events verify
	test -z "$(find /var/lib/lintel/data ! -user lintel -o -name master.key)"
}
new_board Bob; cp /var/lib/lintel/master.key second.key; restored; restored
cmp first.key /var/lib/lintel/master.key; cmp second.key /var/lib/lintel/master.key.before

new_board Cy; (cd /var/lib/lintel; systemd-creds encrypt --name=master.key master.key master.key.sealed; rm master.key); restored
test ! -e /var/lib/lintel/master.key; systemd-creds decrypt --name=master.key /var/lib/lintel/master.key.sealed - | cmp first.key`)
	c.Dir, c.Env = s.dir, slices.Concat(s.env, []string{"lintel=" + s.program})
	said, err := c.CombinedOutput()
	require.NoError(t, err, "%s", said)
}
