//go:build soak

package soak

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
)

// A gauge is something that must not grow.
type gauge struct {
	name string
	read func() float64
	// allowed is the growth that passes for flat. A run too short to warm up gets cold.
	allowed, cold float64
	// reborn marks that of a process which each reload replaces.
	reborn bool
	// rests has its lowest reading in each rest.
	rests []float64
}

func (s *site) gauges() []*gauge {
	daemon := func() []procfs.Proc { return []procfs.Proc{s.process()} }
	oldest := func() []procfs.Proc {
		child, _ := s.childOf(s.cameras[0])
		return []procfs.Proc{child}
	}
	return []*gauge{
		{name: "daemon RSS, MB", read: total(daemon, megabytes), allowed: 8, cold: 40},
		{name: "daemon descriptors", read: total(daemon, descriptors), allowed: 1, cold: 2},
		{name: "daemon threads", read: total(daemon, threads), allowed: 4, cold: 10},
		{name: "daemon goroutines", read: func() float64 { return s.metric("go_goroutines") }, allowed: 2, cold: 4},
		{name: "children", read: func() float64 { return float64(len(s.children())) }},
		{name: "children's RSS, MB", read: total(s.children, megabytes), allowed: 32, cold: 160},
		{name: "oldest child's RSS, MB", read: total(oldest, megabytes), allowed: 8, cold: 60, reborn: true},
		{name: "children's descriptors", read: total(s.children, descriptors), allowed: 1, cold: 2},
		{name: "children's threads", read: total(s.children, threads), allowed: 8, cold: 20},
	}
}

// readAll takes each gauge's lowest reading in a second, which leaves out passing work.
func readAll(gauges []*gauge) {
	readings := make([][]float64, len(gauges))
	for range 5 {
		time.Sleep(200 * time.Millisecond)
		for i, g := range gauges {
			readings[i] = append(readings[i], g.read())
		}
	}
	for i, g := range gauges {
		g.rests = append(g.rests, slices.Min(readings[i]))
	}
}

func total(of func() []procfs.Proc, measure func(procfs.Proc) float64) func() float64 {
	return func() (sum float64) {
		for _, p := range of() {
			sum += measure(p)
		}
		return sum
	}
}

// A child that has just ended measures zero.

func megabytes(p procfs.Proc) float64 {
	status, _ := p.NewStatus()
	return float64(status.VmRSS) / 1e6
}

func descriptors(p procfs.Proc) float64 {
	n, _ := p.FileDescriptorsLen()
	return float64(n)
}

func threads(p procfs.Proc) float64 {
	stat, _ := p.Stat()
	return float64(stat.NumThreads)
}

func (s *site) process() procfs.Proc {
	p, err := procfs.NewProc(s.daemon.Process.Pid)
	require.NoError(s, err)
	return p
}

// children includes any that are dead and not waited for.
func (s *site) children() []procfs.Proc {
	all, err := procfs.AllProcs()
	require.NoError(s, err)
	return slices.DeleteFunc(all, func(p procfs.Proc) bool {
		stat, err := p.Stat()
		return err != nil || stat.PPID != s.daemon.Process.Pid
	})
}

// childOf finds the child that is connected to a camera.
func (s *site) childOf(c camera) (procfs.Proc, bool) {
	system, err := procfs.NewDefaultFS()
	require.NoError(s, err)
	sockets, err := system.NetTCP() //nolint:staticcheck // it is slow only beside netlink
	require.NoError(s, err)
	port := uint64(netip.MustParseAddrPort(c.network.Addr()).Port())
	for _, child := range s.children() {
		open, _ := child.FileDescriptorTargets() // it may have ended
		for _, socket := range sockets {
			if socket.RemPort == port && slices.Contains(open, fmt.Sprintf("socket:[%d]", socket.Inode)) {
				return child, true
			}
		}
	}
	return procfs.Proc{}, false
}

// metric adds up a metric's series, of which there must be one.
func (s *site) metric(name string) (sum float64) {
	text, err := s.read("GET /metrics", nil)
	require.NoError(s, err)
	require.Contains(s, string(text), "\n"+name)
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); strings.Split(words[0], "{")[0] == name {
			value, err := strconv.ParseFloat(words[len(words)-1], 64)
			require.NoError(s, err)
			sum += value
		}
	}
	return sum
}
