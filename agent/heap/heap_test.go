package heap

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestThePaceFollowsWhatIsInUse(t *testing.T) {
	t.Setenv("GOGC", "")
	settlesAt := func(percent uint64) {
		require.Eventually(t, func() bool {
			runtime.GC()
			now := []metrics.Sample{{Name: "/gc/gogc:percent"}}
			metrics.Read(now)
			return now[0].Value.Uint64() == percent
		}, 30*time.Second, time.Millisecond)
	}
	Restrain()
	gallery := make([]byte, ceiling)
	settlesAt(leastPercent)
	runtime.KeepAlive(gallery)
	settlesAt(usualPercent)
}
