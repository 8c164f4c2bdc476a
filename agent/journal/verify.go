package journal

import (
	"bytes"
	"context"

	"lintel/agent/event"
	"lintel/store"
)

// maxGaps is how many of the latest gaps a verdict lists.
const maxGaps = 20

// Verdict is the outcome of a check of the journal.
type Verdict struct {
	store.Report
	// GapCount counts the gaps that Lintel recorded, which are no sign of tampering.
	GapCount int `json:"gap_count"`
	// Gaps are the latest of them.
	Gaps []Gap `json:"gaps,omitempty"`
}

// Gap is an event that says that others may be missing.
type Gap struct {
	Seq    uint64     `json:"seq"`
	Time   event.Time `json:"time"`
	Reason string     `json:"reason"`
}

// Verify checks what is on the disk, and that it has only grown since the seal, if one is given.
func (l *Log) Verify(ctx context.Context, seal string) (v Verdict, err error) {
	isGap := append([]byte(`fault":`), quoted(FaultGap)...)
	v.Report, err = l.disk.Verify(ctx, seal, func(r store.Record) {
		if r.Minor || !bytes.Contains(r.Data, isGap) {
			return
		}
		if e, err := (entry{Record: r}).event(l.names); err == nil {
			v.GapCount++
			v.Gaps = append(v.Gaps[max(0, len(v.Gaps)+1-maxGaps):], Gap{e.Seq, e.Time, e.Reason})
		}
	})
	return v, err
}
