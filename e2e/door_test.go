//go:build doors

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/agent/event"
	"lintel/testkit"
	"lintel/testkit/mqtttest"
)

// newOffice knows A, who may enter, and four who may not: B is suspended, C has
// expired, E is out of hours, and P comes as a print. D is a stranger.
func newOffice(t *testing.T, before ...func(*doorSite)) *doorSite {
	d := newDoorSite(t, "asks: face, unlock_seconds: 1, cool_down_seconds: 60", lockPin)
	for _, prepare := range before {
		prepare(d)
	}
	d.admit("A", "B", "C")
	d.enrolClipPeople("E")
	d.must("enroll", "P", d.glob("nuaa/live/0001/*")[0])
	d.must("people", "set", "P", "--door", "front")
	d.must("people", "suspend", "B")
	d.must("people", "set", "C", "--until", "2020-01-31")
	later := time.Now().UTC().Add(3 * time.Hour)
	d.must("access", "group", "add", "night")
	d.must("access", "rule", "add", "nights", "--group", "night", "--door", "front", "--hours", later.Format("15:00-")+later.Add(time.Hour).Format("15:00"))
	d.must("people", "set", "E", "--group", "night")
	d.must("clock", "confirm")
	return d
}

// receiveEveryone shows the door all who may not enter, and then A.
func (d *doorSite) receiveEveryone(daemon *process) (granted event.Event) {
	for _, visit := range [][2]string{{"D", "face unknown"}, {"B", "B face suspended"}, {"C", "C face expired"}, {"E", "E face out_of_hours"}} {
		d.show(visit[0])
		d.expect("denied " + visit[1])
	}
	d.camera.Loop(still(d.T, d.dataset("nuaa/print/0001/0001_00_01_03_38.jpg"), "scale=640:480"))
	d.expect("denied face spoof")
	d.showStaleFrames(daemon)
	require.Equal(d, "0", d.lock.Trace())
	require.Zero(d, d.count(event.Granted))

	d.show("A")
	granted = d.expect("granted A face personal")
	require.Equal(d, []string{"front", "porch"}, []string{granted.Door, granted.Camera})
	d.expect("door unlocked grant", "door locked timeout")
	require.Equal(d, "010", d.lock.Trace())
	levels := d.lock.Levels()
	require.WithinRange(d, levels[1].At, granted.Time.Time, granted.Expires.Time)
	require.Greater(d, levels[2].At.Sub(levels[1].At), 500*time.Millisecond)
	return granted
}

// showStaleFrames has A come and go while her video is held up, as on bad Wi-Fi, and then lets it through.
func (d *doorSite) showStaleFrames(daemon *process) {
	// The empty second before her is the time in which to stop the decoder.
	visit := testkit.FFmpeg(d.T, "visit.mp4", "-vf tpad=start_duration=1:color=gray -t 2.5 -preset ultrafast -crf 18", testkit.Clip(d.T, clipOf["A"]))
	played := d.camera.Play(visit)
	decoder := daemon.children()[0]
	require.NoError(d, syscall.Kill(decoder, syscall.SIGSTOP))
	<-played
	time.Sleep(1500 * time.Millisecond)
	_ = syscall.Kill(decoder, syscall.SIGCONT) // The daemon may have replaced it.
	d.letFramesPass()
	d.letFramesPass()
}

func TestDoorOpensForTheRightPersonAlone(t *testing.T) {
	t.Parallel()
	d := newOffice(t)
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{})
	subscriber := broker.Subscribe("lintel/hall/#")
	require.Contains(t, matched(run[event.Event](d.site, "replay", testkit.Clip(t, clipOf["A"]))), "A")
	require.Empty(t, d.lock.Trace(), "a replay touches no door")

	daemon := d.open("--mqtt", broker.URL())
	require.Contains(t, daemon.output(), "a video on a phone may open it")
	d.requireCrop(d.receiveEveryone(daemon))
	subscriber.WaitFor("lintel/hall/granted", `"rule":"personal"`)
	subscriber.WaitFor("lintel/hall/denied", `"reason":"suspended"`)
	daemon.stop()
	require.Equal(t, "010", d.lock.Trace())
}

func TestDoorNeedsNoBroker(t *testing.T) {
	t.Parallel()
	d := newOffice(t)
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{})
	daemon := d.open("--mqtt", broker.URL())
	d.eventually("the broker is connected", func() bool { return d.status().Connected })
	broker.Kill()
	d.expect("health broker true")
	d.receiveEveryone(daemon)
}

func TestDoorNeedsNoDisk(t *testing.T) {
	t.Parallel()
	if !withMounts(t) {
		return
	}
	var fill func()
	d := newOffice(t, func(d *doorSite) { fill = d.smallDisk() })
	daemon := d.open()
	fill()
	// The journal's file has some room of its own, which these use up.
	client := d.client()
	d.eventually("the journal cannot be written", func() bool {
		for _, op := range slices.Repeat([]api.Operation[string, api.Doors]{api.BeginLockdown, api.EndLockdown}, 20) {
			_, err := op.Call(t.Context(), client, "front")
			require.NoError(t, err)
		}
		return slices.ContainsFunc(d.journal(), func(e event.Event) bool { return summary(e) == "health journal true" })
	})
	d.receiveEveryone(daemon)

	d.must("door", "lockdown")
	daemon.kill()
	d.heard = ""
	d.open()
	d.expect("health gap true", "denied A face lockdown")
	require.Equal(t, "010", d.lock.Trace())
}

// It runs alone. The figure is printed and not required, since a busy machine would fail it. See docs/doors.md.
func TestDoorLatency(t *testing.T) {
	const grants = 100
	d, people := newDoorSite(t, "asks: any"), []string{"A", "B", "C", "E"}
	d.admit(people...)
	var clips []string
	cuts, parts := "", ""
	for i, person := range people {
		clips = append(clips, testkit.Clip(t, clipOf[person]))
		// Each stands apart from the last, and so is a new face at once.
		cuts += fmt.Sprintf("[%d]trim=end_frame=9,crop=440:480:100:0,pad=640:480:%d:0[v%[1]d];", i, i%2*200)
		parts += fmt.Sprintf("[v%d]", i)
	}
	queue := testkit.FFmpeg(t, "queue.mp4", "-filter_complex "+cuts+parts+"concat=n=4 -preset ultrafast -crf 18", clips...)
	d.configure(fmt.Sprintf("cameras: [{name: porch, url: %q}]\ndoors: [{name: front, camera: porch, asks: face, cool_down_seconds: 1, %s}]", queue, lockPin))
	d.open()
	client := d.client()
	for range grants + 1 {
		_, err := api.LockDoor.Call(t.Context(), client, "front")
		require.NoError(t, err)
		d.eventually("the next in the queue is let in", d.lock.High)
	}

	var rises []time.Time
	for _, level := range d.lock.Levels() {
		if level.High {
			rises = append(rises, level.At)
		}
	}
	var waits []time.Duration
	var deciding time.Time
	for _, e := range d.journal() {
		if e.Type == event.Granted {
			deciding = e.Time.Time
		} else if summary(e) == "door unlocked grant" && len(waits) < len(rises) {
			waits = append(waits, rises[len(waits)].Sub(deciding))
		}
	}
	require.GreaterOrEqual(t, len(waits), grants)
	slices.Sort(waits)
	require.Positive(t, waits[0])
	at := func(percentile int) time.Duration {
		return waits[(len(waits)*percentile+99)/100-1].Round(100 * time.Microsecond)
	}
	load, _ := os.ReadFile("/proc/loadavg")
	fmt.Printf("From the deciding frame to the lock's pin, over %d grants: median %v, 99th percentile %v (the aim is under 20ms; load %s)\n",
		len(waits), at(50), at(99), strings.Fields(string(load))[0])
}
