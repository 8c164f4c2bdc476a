// Package lan is how this machine is known on its network: its addresses, its
// names, and a certificate for them.
package lan

import (
	"net"
	"os"
	"strings"
)

// IsLoopback reports whether only this machine can reach a host.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// Reachable is where others find a server that listens on host.
func Reachable(host string) string {
	if host == "" || net.ParseIP(host).IsUnspecified() {
		return append(addresses(), net.IPv4(127, 0, 0, 1))[0].String()
	}
	return host
}

// Names lists the machine's own.
func Names() []string {
	machine, _ := os.Hostname()
	short, _, _ := strings.Cut(machine, ".")
	return []string{"localhost", machine, short, short + ".local"}
}

// addresses lists the machine's IPv4 addresses that others may reach.
func addresses() (own []net.IP) {
	all, _ := net.InterfaceAddrs()
	for _, a := range all {
		if network, ok := a.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
			own = append(own, network.IP)
		}
	}
	return own
}
