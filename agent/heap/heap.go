// Package heap keeps garbage from doubling the memory that a large gallery takes.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// room is how much garbage may gather, if that is less than Go would allow.
	room = 24 << 20
	// Go's own rule lets as much gather as is in use.
	usualPercent = 100
	// leastPercent keeps the collector from running all the time.
	leastPercent = 10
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
	percent := int(max(leastPercent, min(usualPercent, 100*room/max(1, live[0].Value.Uint64()))))
	if percent != was {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*byte), pace, percent)
}
