package espdl_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/inference/convert/espdl"
)

// A file is refused, or gives a sound graph.
func FuzzESPDL(f *testing.F) {
	f.Add(file())
	f.Fuzz(func(t *testing.T, content []byte) {
		if g, err := espdl.Read(content, 4, 4); err == nil {
			require.NoError(t, g.Clone().Err)
			require.NotEmpty(t, g.Outputs)
		}
	})
}
