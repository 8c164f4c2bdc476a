package clock

import (
	"context"
	"fmt"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/store"
)

// board is a machine whose data folder outlives its boots.
type board struct {
	*testing.T
	people *store.People
	files  fstest.MapFS
	ntp    bool
	boots  int
}

func newBoard(t *testing.T) *board {
	people, err := store.OpenPeople(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, people.Close()) })
	b := &board{T: t, people: people, files: fstest.MapFS{}}
	b.boot()
	return b
}

func (b *board) boot() {
	b.boots++
	b.files["proc/sys/kernel/random/boot_id"] = &fstest.MapFile{Data: fmt.Appendln(nil, b.boots)}
}

func (b *board) setRTC(t time.Time) {
	b.files["sys/class/rtc/rtc1/since_epoch"] = &fstest.MapFile{Data: fmt.Appendln(nil, t.Unix())}
}

func (b *board) open() *Clock { return Open(b.people, Machine{b.files, func() bool { return b.ntp }}) }

// fault is what one round of Run reports.
func (b *board) fault(c *Clock, matters bool) (fault error) {
	ctx, cancel := context.WithCancel(b.Context())
	require.NoError(b, c.Run(ctx, func() bool { return matters }, func(err error) { fault = err; cancel() }))
	return fault
}

func TestNTPIsRememberedUntilTheNextBoot(t *testing.T) {
	b := newBoard(t)
	c := b.open()
	require.False(t, c.Trusted())
	require.NoError(t, b.fault(c, false))
	require.ErrorContains(t, b.fault(c, true), "lintel clock confirm")

	b.ntp = true
	require.NoError(t, b.fault(c, true))
	b.ntp = false
	require.Equal(t, NTP, b.open().Source())
	b.boot()
	require.False(t, b.open().Trusted())
}

func TestAnAdminConfirmsOnlyAClockThatIsRight(t *testing.T) {
	b, now := newBoard(t), time.Now()
	c := b.open()
	require.ErrorContains(t, c.Confirm(now, now.Add(7*24*time.Hour)), "set it first")
	require.Error(t, c.Confirm(now, time.Time{}))
	require.Error(t, c.Confirm(time.Unix(60, 0), time.Unix(60, 0)))
	require.False(t, c.Trusted())
	require.NoError(t, c.Confirm(now, now.Add(-time.Minute)))
	require.True(t, c.Trusted())
	require.Equal(t, Admin, b.open().Source())
	b.boot()
	require.False(t, b.open().Trusted())
}

func TestAConfirmationIsNotRecalledWhereBootsCannotBeToldApart(t *testing.T) {
	b := newBoard(t)
	clear(b.files)
	require.NoError(t, b.open().Confirm(time.Now(), time.Now()))
	require.False(t, b.open().Trusted())
}

func TestOnlyAnRTCThatKeptTheTimeCounts(t *testing.T) {
	b, now := newBoard(t), time.Now()
	b.setRTC(time.Unix(40, 0)) // no battery
	require.False(t, b.open().Trusted())
	b.setRTC(now)
	require.Equal(t, RTC, b.open().Source())

	later := now.Add(time.Hour)
	require.NoError(t, b.open().Confirm(later, later))
	b.boot()
	require.False(t, b.open().Trusted(), "it is behind the last confirmation")
}

func TestZones(t *testing.T) {
	var z Zone
	require.Equal(t, time.Local, z.Location())
	require.NoError(t, z.UnmarshalText([]byte("Asia/Kolkata")))
	require.Equal(t, "05:30", time.Unix(0, 0).In(z.Location()).Format("15:04"))
	require.ErrorContains(t, z.UnmarshalText([]byte("Berlin")), "Europe/Berlin")
}
