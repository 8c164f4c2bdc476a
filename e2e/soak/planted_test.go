//go:build soak

package soak

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// TestPlantedFaultsAreCaught needs the programs that were built with testdata/leak.go.
func TestPlantedFaultsAreCaught(t *testing.T) {
	s := newSite(t)
	time.AfterFunc(*length/2, s.subscriber.Close)
	require.Subset(t, s.soak(), []string{
		"growth of daemon RSS, MB", "growth of daemon descriptors", "growth of daemon threads", "growth of daemon goroutines",
		"growth of oldest child's RSS, MB", "growth of children's descriptors", "growth of children's threads", "lost events",
	})
}
