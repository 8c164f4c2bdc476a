// Package heap keeps garbage from doubling the memory that a large gallery takes.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// ceiling is the size that garbage should not take Go's memory past. 100,000 people fill most of it.
	ceiling = 160 << 20
	// Past it, garbage may be one part in this many, which keeps the collector from running all the time.
	leastPart = 10
)

// Restrain limits garbage from now on, unless GOGC or GOMEMLIMIT says how to.
// A limit, unlike a percentage, also makes Go give back the pages that it has freed.
func Restrain() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		follow(struct{}{})
	}
}

// follow sets the limit by what is in use, and has itself called again after the next collection.
func follow(struct{}) {
	use := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/heap/unused:bytes"},
		{Name: "/memory/classes/heap/stacks:bytes"},
		{Name: "/memory/classes/metadata/other:bytes"},
		{Name: "/memory/classes/metadata/mspan/inuse:bytes"},
	}
	metrics.Read(use)
	var used int64
	for _, part := range use {
		used += int64(part.Value.Uint64())
	}
	debug.SetMemoryLimit(max(ceiling, used+used/leastPart))
	runtime.AddCleanup(new(*byte), follow, struct{}{})
}
