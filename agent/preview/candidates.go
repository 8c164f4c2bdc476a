package preview

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	candidateLine = regexp.MustCompile(`(?m)^a=(candidate:|end-of-candidates).*\n?`)
	// The fifth field of a candidate.
	candidateAddress = regexp.MustCompile(`(?m)^a=candidate:(?:\S+ ){4}(\S+)`)
)

// withoutCandidates drops the addresses. A viewer's are learnt from its
// packets, so no name in an offer is ever looked up.
func withoutCandidates(sdp string) string { return candidateLine.ReplaceAllString(sdp, "") }

// withCandidates puts first in an answer the address that the browser used.
// Behind Docker or a router's forwarding, no interface has it.
func withCandidates(answer string, r *http.Request, listening *net.TCPAddr) string {
	hosts := []string{(&url.URL{Host: r.Host}).Hostname()}
	if hosts[0] == "localhost" {
		hosts[0] = "127.0.0.1"
	}
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok && listening.IP.IsUnspecified() {
		hosts = append(hosts, local.IP.String())
	}
	for _, found := range candidateAddress.FindAllStringSubmatch(answer, -1) {
		// Elsewhere, loopback would be the viewer's own machine.
		if !net.ParseIP(found[1]).IsLoopback() || listening.IP.IsLoopback() {
			hosts = append(hosts, found[1])
		}
	}

	var lines strings.Builder
	var offered []netip.Addr
	for _, host := range hosts {
		address, err := netip.ParseAddr(host)
		if err != nil || address.Zone() != "" || slices.Contains(offered, address) {
			continue
		}
		offered = append(offered, address)
		// Priorities as in RFC 8445: all of UDP before any of TCP.
		rank := (0xffff-len(offered))<<8 | 0xff
		fmt.Fprintf(&lines, "a=candidate:%d 1 udp %d %s %d typ host\r\n", 2*len(offered), 126<<24|rank, address, listening.Port)
		fmt.Fprintf(&lines, "a=candidate:%d 1 tcp %d %s %d typ host tcptype passive\r\n", 2*len(offered)+1, 90<<24|rank, address, listening.Port)
	}
	// pion has them in the first section alone, which may be one that was refused.
	return strings.ReplaceAll(withoutCandidates(answer), "a=ice-pwd:", lines.String()+"a=end-of-candidates\r\na=ice-pwd:")
}
