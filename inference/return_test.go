package inference

import (
	"runtime"
	"runtime/debug"
	"sync"
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"

	"lintel/inference/models"
)

func anonymousMB(t *testing.T) int {
	debug.FreeOSMemory()
	self, err := procfs.Self()
	require.NoError(t, err)
	status, err := self.NewStatus()
	require.NoError(t, err)
	return int(status.RssAnon >> 20)
}

// The daemon opens and closes the uploads' engine for each spell of work, on whichever thread is free.
func TestAClosedEngineGivesItsMemoryBackOnAnyThread(t *testing.T) {
	engine := realEngine(t, models.Int8)
	require.NoError(t, engine.Warm())
	engine.Close()
	before := anonymousMB(t)

	// The threads are held, as a new one would take over the malloc arena of one that has ended.
	var threads sync.WaitGroup
	defer threads.Wait()
	release := make(chan struct{})
	defer close(release)
	for range 8 {
		done := make(chan error)
		threads.Go(func() {
			runtime.LockOSThread()
			err := engine.Warm()
			engine.Close()
			done <- err
			<-release
		})
		require.NoError(t, <-done)
	}
	require.Less(t, anonymousMB(t)-before, 8)
}
