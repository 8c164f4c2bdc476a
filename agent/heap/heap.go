// Package heap keeps garbage from doubling the memory that a large gallery takes.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// ceiling is the size that garbage should not take the heap past. 100,000 people fill most of it.
	ceiling = 160 << 20
	// Go's own rule lets as much gather as is in use.
	usualPercent = 100
	// leastPercent keeps the collector from running all the time.
	leastPercent = 15
)

// Restrain paces the collector from now on, unless GOGC says how to.
func Restrain() {
	if os.Getenv("GOGC") == "" {
		pace(usualPercent)
	}
}

// pace has itself called again after the next collection.
func pace(was int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	used := max(1, int64(live[0].Value.Uint64()))
	percent := int(max(leastPercent, min(usualPercent, 100*(ceiling-used)/used)))
	if percent != was {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*byte), pace, percent)
}
