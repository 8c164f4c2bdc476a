package watchdog

import (
	"bytes"
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestItIsFedOnlyWhileEveryLoopTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dog Dog
		var fed atomic.Int32
		var log bytes.Buffer
		ctx, stop := context.WithCancel(t.Context())
		go func() {
			_ = dog.Run(ctx, 30*time.Second, func() { fed.Add(1) }, slog.New(slog.NewTextHandler(&log, nil)))
		}()
		meals := func(turning ...*Loop) int32 {
			fed.Store(0)
			for range 30 {
				time.Sleep(2 * time.Second)
				synctest.Wait()
				for _, l := range turning {
					l.Turn()
				}
			}
			return fed.Load()
		}

		require.GreaterOrEqual(t, meals(), int32(12), "with nothing to watch")
		front, back := dog.Watch("front"), dog.Watch("back")
		require.EqualValues(t, 12, meals(front, back))
		require.EqualValues(t, 1, meals(front), "the last turn of the other still counts")
		require.Zero(t, meals(front))
		back.Ended()
		require.EqualValues(t, 12, meals(front))

		stop()
		synctest.Wait()
		require.Equal(t, 1, bytes.Count(log.Bytes(), []byte("part=back")))
	})
}
