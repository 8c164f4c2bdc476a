package heap

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheLimitFollowsWhatIsInUse(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	settlesWithin := func(least, most int64) {
		require.Eventually(t, func() bool {
			runtime.GC()
			limit := debug.SetMemoryLimit(-1)
			return least <= limit && limit <= most
		}, 30*time.Second, time.Millisecond)
	}
	Restrain()
	const size = 2 * ceiling
	gallery := make([]byte, size)
	settlesWithin(size+size/leastPart, size+2*size/leastPart)
	runtime.KeepAlive(gallery)
	settlesWithin(ceiling, ceiling)
}
