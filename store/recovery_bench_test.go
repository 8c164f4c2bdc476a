package store

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/face"
)

// BenchmarkRecovery has 100,000 people without crops, whose size is the disk's business.
func BenchmarkRecovery(b *testing.B) {
	dir := b.TempDir()
	p := open(b, dir)
	fill(b, p, 100_000, face.Image{})
	require.NoError(b, p.Close())
	run := func(name string, do func(*testing.B)) {
		b.Run(name, func(b *testing.B) {
			began := cpuTime()
			for b.Loop() {
				do(b)
			}
			b.ReportMetric(float64((cpuTime()-began).Milliseconds())/float64(b.N), "cpu-ms/op")
		})
	}
	run("open", func(b *testing.B) { require.NoError(b, open(b, dir).Close()) })
	run("rebuild", func(b *testing.B) {
		require.NoError(b, os.Remove(p.path()))
		require.NoError(b, open(b, dir).Close())
	})
	p = open(b, dir)
	run("snapshot", func(b *testing.B) {
		unlock := hold(&p.committing)
		p.startSnapshot()
		var slowest time.Duration
		enrolled := 0
		for ; p.snapshotting; enrolled++ {
			unlock()
			began := time.Now()
			_, err := p.Create("Ada", enrolment(1))
			require.NoError(b, err)
			slowest, unlock = max(slowest, time.Since(began)), hold(&p.committing)
		}
		require.NoError(b, p.snapshotFailure)
		unlock()
		b.ReportMetric(float64(enrolled), "enrolments")
		b.ReportMetric(float64(slowest.Milliseconds()), "slowest-enrolment-ms")
	})
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
