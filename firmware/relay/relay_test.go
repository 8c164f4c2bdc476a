package relay

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// bench is a Relay, and the device at its far end, on synctest's clock.
type bench struct {
	*Relay
	start time.Time
	stop  func()

	mu sync.Mutex
	// A device that is down hears nothing. A mute one obeys, and its answers are lost.
	down, mute bool
	onUntil    time.Time
	heard      []hearing
	outcomes   []Outcome
}

type hearing struct {
	at      time.Time
	command command
	// renews is set if the device was on already.
	renews bool
}

func newBench() *bench {
	b := &bench{start: time.Now()}
	b.Relay = newRelay(b)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { b.Run(ctx, func(o Outcome) { b.do(func() { b.outcomes = append(b.outcomes, o) }) }) })
	b.stop = func() { cancel(); running.Wait() }
	synctest.Wait()
	return b
}

func (*bench) String() string         { return "the relay" }
func (*bench) listen(context.Context) {}

func (b *bench) deliver(ctx context.Context, c command) error {
	var silent bool
	b.do(func() {
		if silent = b.down || b.mute; !b.down && c != ping {
			b.heard = append(b.heard, hearing{time.Now(), c, b.onUntil.After(time.Now())})
			b.onUntil = time.Now().Add(time.Duration(c) * time.Second)
		}
	})
	if silent {
		<-ctx.Done()
		return errSilent
	}
	return nil
}

func (b *bench) do(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	f()
}

func (b *bench) setDown(down bool) { b.do(func() { b.down = down }) }

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestWhatTheRelayHears(t *testing.T) {
	for name, c := range map[string]struct {
		play func(*bench)
		want []string
	}{
		"an unlock":        {func(b *bench) { b.Unlock(4500 * time.Millisecond); pass(time.Hour) }, []string{"0s: 5", "4.5s: 0"}},
		"locking early":    {func(b *bench) { b.Unlock(5 * time.Second); pass(time.Second); b.Lock(); pass(time.Hour) }, []string{"0s: 5", "1s: 0"}},
		"a long unlock":    {func(b *bench) { b.Unlock(22 * time.Second); pass(time.Hour) }, []string{"0s: 15", "5s: 15", "10s: 12", "22s: 0"}},
		"stopping in hold": {func(b *bench) { b.Hold(); pass(11 * time.Second) }, []string{"0s: 15", "5s: 15", "10s: 15", "11s: 0"}},
		"an unlock in an outage": {func(b *bench) {
			b.setDown(true)
			b.Unlock(time.Minute)
			pass(2 * time.Second)
			b.setDown(false)
			pass(time.Hour)
		}, []string{"4s: 0"}},
		"an unlock that has waited its time away": {func(b *bench) {
			b.setDown(true)
			b.Lock()
			pass(100 * time.Millisecond)
			b.setDown(false)
			b.Unlock(time.Minute)
			pass(time.Hour)
		}, []string{"1.5s: 0"}},
		"a hold in an outage": {func(b *bench) {
			b.setDown(true)
			b.Hold()
			pass(2 * time.Second)
			b.setDown(false)
			pass(time.Second)
		}, []string{"2.5s: 15", "3s: 0"}},
		"a power cut in mid-unlock": {func(b *bench) {
			b.Unlock(5 * time.Second)
			pass(time.Second)
			b.setDown(true)
			pass(time.Hour)
			b.setDown(false)
			pass(time.Hour)
		}, []string{"0s: 5", "1h0m2.5s: 0"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newBench()
				c.play(b)
				b.stop()
				var heard []string
				for _, h := range b.heard {
					heard = append(heard, fmt.Sprintf("%v: %d", h.at.Sub(b.start), h.command))
				}
				require.Equal(t, append([]string{"0s: 0"}, c.want...), heard)
			})
		})
	}
}

func TestAnIdleRelayThatGoesIsMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench()
		defer b.stop()
		b.setDown(true)
		pass(pingEvery + patience)
		b.setDown(false)
		pass(retryEvery)
		require.Len(t, b.outcomes, 3)
		require.ErrorIs(t, b.outcomes[1].Err, errSilent)
		require.NoError(t, b.outcomes[2].Err)
	})
}

func TestNoUnlockIsLateOrOutlastsItsOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			b := newBench()
			defer b.stop()
			var last order
			for range rapid.IntRange(1, 30).Draw(t, "steps") {
				b.do(func() { b.heard = nil })
				lasts := time.Duration(rapid.IntRange(2000, 40000).Draw(t, "unlock")) * time.Millisecond
				switch rapid.SampledFrom([]string{"unlock", "hold", "lock", "network"}).Draw(t, "step") {
				case "unlock":
					last = order{due: time.Now().Add(patience), until: time.Now().Add(lasts)}
					b.Unlock(lasts)
				case "hold":
					last = order{hold: true}
					b.Hold()
				case "lock":
					last = order{}
					b.Lock()
				case "network":
					down, mute := rapid.Bool().Draw(t, "down"), rapid.Bool().Draw(t, "mute")
					b.do(func() { b.down, b.mute = down, mute })
				}
				pass(time.Duration(rapid.IntRange(1, 20000).Draw(t, "wait")) * time.Millisecond)
				for _, h := range b.heard {
					if h.command > lock && !last.hold {
						require.True(t, !h.at.After(last.due) || h.renews, "it came late")
						require.Less(t, h.at.Add(time.Duration(h.command)*time.Second).Sub(last.until), time.Second, "it outlasts its order")
					}
					require.LessOrEqual(t, h.command, seconds(lease))
				}
			}
		})
	})
}
