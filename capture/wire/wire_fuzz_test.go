package wire

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

// A report survives the pipe, and the size of one that is accepted fits a slot.
func FuzzReport(f *testing.F) {
	var scratch [ReportSize]byte
	var seed bytes.Buffer
	require.NoError(f, Report{Width: 640, Height: 480, Time: 5, Total: 9, Skipped: 2, Hardware: true}.Write(&seed, &scratch))
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, pipe []byte) {
		report, err := ReadReport(bytes.NewReader(pipe), &scratch)
		require.Equal(t, len(pipe) < ReportSize, err != nil)
		var again bytes.Buffer
		require.NoError(t, report.Write(&again, &scratch))
		read, err := ReadReport(&again, &scratch)
		require.NoError(t, err)
		require.Equal(t, report, read)
		require.Equal(t, uint64(report.Width)*uint64(report.Height) <= MaxPixels, CheckSize(report.Width, report.Height) == nil)
	})
}
