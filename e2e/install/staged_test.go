//go:build thorough

package install

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// The folders belong to an id that has no account, so nothing is added to this machine.
func TestStagedInstallUnderSudo(t *testing.T) {
	h, top, kit := host(t), openFolder(t), kit(t)
	stage := fmt.Sprintf("LINTEL_MIRROR=%q/offline make --old-file=build PREFIX=/opt/door DESTDIR=%q/stage", kit, top)
	h.run("umask 077; %s install", stage)
	require.Empty(t, h.run("find %q/stage ! -type l \\( ! -perm -o=r -o -perm /go=w \\)", top))
	require.Empty(t, h.run("grep -rlI @PREFIX@ %q/stage/opt/door/lib || true", top))
	h.run("grep -x 'ExecStart=/opt/door/bin/lintel serve' %q/stage/opt/door/lib/systemd/system/lintel.service", top)

	h.run(`cd %q; install -d -m 700 -o 54321 data cache; install -d -m 700 home home/people home/people/Bo
		install -m 600 %[2]q/ada.jpg %[2]q/door.mkv home; install -m 600 %[2]q/ada.jpg home/people/Bo; cp -R %[2]q/offline home
		ln -s ../home/ada.jpg data/planted.jpg; chown -h 54321 data/planted.jpg`, top, kit)
	// With no pip on the path, the runtime can only be the installed one.
	lintel := fmt.Sprintf("cd %q/home; PATH=/nowhere LINTEL_CONFIG=/dev/null LINTEL_DATA_DIR=../data LINTEL_CACHE_DIR=../cache LINTEL_MIRROR=offline ../stage/opt/door/bin/lintel", top)

	require.Contains(t, h.run("%s enroll --dir=people", lintel), "people/Bo/ada.jpg: enrolled as Bo")
	require.Contains(t, h.run("%s identify %q/home/ada.jpg", lintel, top), "Bo")
	require.Contains(t, h.run("%s replay --json door.mkv", lintel), `"name":"Bo"`)
	h.refuses("no such file", "%s identify typo.jpg", lintel)
	h.refuses("no such file", "%s identify ../data/planted.jpg", lintel)
	h.refuses("under sudo", "%s model export new", lintel)
	require.Empty(t, h.run("cd %q; find data cache ! -uid 54321; find home ! -uid 0; find cache -name '*.so'", top))

	h.run("%s uninstall", stage)
	require.Empty(t, h.run("find %q/stage ! -type d", top))
}
