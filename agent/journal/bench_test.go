package journal

import (
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/face"
	"lintel/store"
)

// grant is the largest of the usual events: a door opens to a face.
func grant(i int) event.Event {
	e := event.New(event.Granted, "hall", dawn.Add(time.Duration(i)*time.Minute))
	e.Camera, e.Door, e.Person = "front", "front", &event.Person{ID: fmt.Sprintf("p%015d", i%200)}
	e.Decision = &event.Decision{Method: event.ByFace, Rule: "staff-weekdays"}
	e.Sighting = &event.Sighting{
		Track: int64(i), Frame: int64(i) * 1500, Box: [4]int{1290, 272, 164, 182}, Score: rand.Float32(), Live: rand.Float32(),
		Template: "tabcdefghijklmno", Pose: &face.Pose{Yaw: -12.345678, Pitch: 3.4567891, Roll: -1.2345678}, Attentive: true,
	}
	return e
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkJournal(b *testing.B) {
	for _, size := range []int{store.DefaultJournalLimit / 10, store.DefaultJournalLimit} {
		b.Run(fmt.Sprint(size), func(b *testing.B) { benchmarkJournal(b, size) })
	}
}

func benchmarkJournal(b *testing.B, size int) {
	dir := b.TempDir()
	open := func() (*store.Journal, *Log) {
		j, err := store.OpenJournal(dir)
		require.NoError(b, err)
		l, err := New(j, names{}, "hall", slog.New(slog.DiscardHandler))
		require.NoError(b, err)
		return j, l
	}
	j, l := open()
	for i := range size {
		if l.Append(grant(i)); i%1000 == 999 {
			require.NoError(b, l.Flush())
		}
	}
	require.NoError(b, j.Close())
	run := func(name string, do func() error) {
		b.Run(name, func(b *testing.B) {
			began := processorTime(b)
			for b.Loop() {
				require.NoError(b, do())
			}
			b.ReportMetric((processorTime(b)-began).Seconds()*1e3/float64(b.N), "cpu-ms/op")
			info, err := os.Stat(filepath.Join(dir, "journal.db"))
			require.NoError(b, err)
			b.ReportMetric(float64(info.Size())/1e6, "file-MB")
		})
	}
	run("open", func() error { j, _ := open(); return j.Close() })

	j, l = open()
	defer j.Close()
	for name, f := range map[string]Filter{
		"any": {}, "person": {Person: grant(7).Person.ID}, "no person": {Person: "p"}, "no camera": {Camera: "hall"}, "no door": {Door: "hall"},
		"no type": {Types: []event.Type{event.Door}}, "no time": {Until: dawn},
		"no combination": {Since: dawn, Types: []event.Type{event.Granted}, Camera: "front", Door: "front", Person: "p"},
	} {
		run("find "+name, func() error { _, _, err := l.Find(f, 0, 50); return err })
	}
	run("verify", func() error { _, err := l.Verify(b.Context(), ""); return err })
	run("export", func() error {
		return Export(io.Discard, CSV, func(write func(event.Event) error) error { return l.Each(b.Context(), Selection{Last: All}, write) })
	})
}
