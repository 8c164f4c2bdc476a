package doctor

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"lintel/agent/api"
	"lintel/agent/mqtt"
	"lintel/agent/mqtt/broker"
	"lintel/firmware/board"
)

// Megabytes that the data folder's disk should have free.
const leastRoom, ampleRoom = 50, 500

func (v *visit) broker(ctx context.Context) Finding {
	c := check{name: "broker"}
	options := v.Config.MQTT.Options(v.Config.Device)
	switch {
	case v.fault(c.name) != "":
		return c.failed(v.fault(c.name), "check the broker's log")
	case v.daemon != nil && !v.daemon.Connected:
		return c.found(Warning, "try again in a few seconds", "the daemon is still connecting")
	case v.daemon != nil && v.daemon.EmbeddedBroker != "":
		return c.ok("the embedded one serves at %s", v.daemon.EmbeddedBroker)
	case v.daemon != nil:
		return c.ok("the daemon is connected")
	case options.URL.IsZero():
		embedded, err := broker.New(v.Config.EmbeddedBroker())
		if err != nil {
			return c.failed(err.Error(), "check that the data folder can be written to")
		}
		defer embedded.Close()
		return c.ok("the embedded one can listen at %s", embedded.Addr())
	}
	if err := mqtt.Probe(ctx, options); err != nil {
		return c.failed(err.Error(), "check the settings under mqtt, and the broker's log")
	}
	return c.ok("it accepts the sign-in")
}

func (v *visit) clock(ctx context.Context) Finding {
	clock, err := ask(ctx, v, api.GetClock, api.None{})
	if err != nil {
		return check{name: "clock"}.failed(err.Error(), seeLog)
	}
	return judgeClock(clock)
}

func judgeClock(clock api.Clock) Finding {
	const remedy = "let the board reach an NTP server, fit a clock battery, or if the time is right run `lintel clock confirm`"
	c, now := check{name: "clock"}, clock.Time.Format(time.DateTime)+" "+clock.Zone
	switch {
	case clock.Trusted:
		return c.ok("%s, confirmed by %s", now, clock.Source)
	case clock.Matters:
		return c.found(Failed, remedy, "%s is unconfirmed, so rules with hours or dates let nobody in", now)
	}
	return c.found(Warning, remedy, "%s is unconfirmed, so events may bear the wrong time", now)
}

func (v *visit) disk() Finding {
	dir := string(v.Config.DataDir)
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	if err == nil {
		err = tryWriting(dir)
	}
	if err != nil {
		return check{name: "disk"}.found(Failed, "free some room, or use sudo; a card that has turned read-only must be replaced", "%s cannot be written to: %v", dir, err)
	}
	return judgeRoom(dir, disk.Bavail*uint64(disk.Bsize)/1e6)
}

func tryWriting(dir string) error {
	file, err := os.CreateTemp(dir, ".doctor")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	if _, err := file.WriteString("\n"); err != nil {
		return err
	}
	return file.Sync()
}

func judgeRoom(dir string, megabytes uint64) Finding {
	c, result := check{name: "disk"}, Warning
	if megabytes >= ampleRoom {
		return c.ok("%d MB are free for %s", megabytes, dir)
	} else if megabytes < leastRoom {
		result = Failed
	}
	return c.found(result, "free some room, as the journal and updates need it", "only %d MB are free for %s", megabytes, dir)
}

func (v *visit) heat() Finding {
	c, info := check{name: "heat"}, board.Read(v.Sys)
	switch err := info.Overheating(); {
	case info.Celsius == 0:
		return c.skipped("this machine tells no temperature")
	case err != nil:
		return c.failed(err.Error(), "")
	case info.Celsius > info.HeatLimit()-board.HeatMargin:
		return c.found(Warning, "cool it better before the next hot day", "%.0f °C, and it slows down at %.0f °C", info.Celsius, info.HeatLimit())
	}
	return c.ok("%.0f °C", info.Celsius)
}

// power watches while the cameras load the board.
func (v *visit) power(ctx context.Context) Finding {
	c := check{name: "power"}
	if fault := v.fault(c.name); fault != "" {
		return c.failed(fault, seeLog)
	}
	ctx, cancel := context.WithTimeout(ctx, observation)
	defer cancel()
	for tick := time.Tick(observation / 4); ; <-tick {
		switch low, told := board.UnderVoltage(v.Sys); {
		case !told:
			return c.skipped("this machine does not tell of under-voltage")
		case low:
			return c.failed(board.ErrUnderVoltage.Error(), "")
		case ctx.Err() != nil:
			return c.ok("no under-voltage")
		}
	}
}
