//go:build thorough

package install

import (
	"github.com/stretchr/testify/require"
)

// makeBundles adds to the kit the owner's key, a bundle that works and a newer one that does not.
func makeBundles(h machine, release, kit string) {
	h.run(`work=%q kit=%q release=%s
		minisign -GW -p "$kit/update.pub" -s "$work/key"
		cp -a .cache/deb/$release-arm64/tree/usr "$work"
		sign() { systemd/bundle "$work/usr" $1 $release arm64 "$work/key" "$kit/$2.bundle"; }
		GOARCH=arm64 CGO_ENABLED=0 go build -tags nodynamic -trimpath -ldflags '-s -w -X main.release=v900.0.0' -o "$work/usr/bin" ./cmd/lintel
		sign v900.0.0 good
		printf '#!/bin/sh\nexit 1\n' >"$work/usr/bin/lintel"
		sign v901.0.0 bad`, h.TempDir(), kit, release)
}

// runs checks that the daemon itself is that program, and still knows Ada.
func (b board) runs(program string) {
	b.Helper()
	b.awaitSuccess("systemctl is-active lintel")
	require.Regexp(b, program, b.run("readlink /proc/%s/exe", b.property("MainPID")))
	require.Contains(b, b.run("lintel people list"), "Ada")
}

func (b board) updateGoesBack() {
	b.run("cp /kit/update.pub /etc/lintel; echo 'update: {trial_seconds: 40, steady_seconds: 10}' >>/etc/lintel/lintel.yaml")
	b.refuses("went back", "%s", asAdmin("sudo lintel update /kit/bad.bundle"))
	b.runs("^/usr/bin/lintel$")
}

func (b board) updaterIsKilled() {
	before := b.property("MainPID")
	b.run("systemd-run lintel update /kit/good.bundle")
	b.awaitSuccess("readlink /proc/$(systemctl show lintel --value --property=MainPID)/exe | grep /updates/; systemctl kill --signal=KILL 'lintel-update@*'")
	b.awaitSuccess("readlink /proc/$(systemctl show lintel --value --property=MainPID)/exe | grep -x /usr/bin/lintel")
	require.NotEqual(b, before, b.property("MainPID"))
	b.runs("^/usr/bin/lintel$")
}

func (b board) updateIsKept() {
	b.Log(b.run("%s", asAdmin("sudo lintel update /kit/good.bundle")))
	b.runs("^/var/lib/lintel/updates/")
	require.Contains(b, b.run("lintel version"), "v900.0.0")
	require.Empty(b, b.run(strays))
}
