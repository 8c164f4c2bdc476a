package board

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"
)

const (
	// The kernel asks the firmware this often whether the voltage has dipped.
	watchEvery = 2 * time.Second
	// Dips come in bursts, with the load, and are one fault.
	dipLasts = 10 * time.Minute
	// HeatMargin is how far below its limit a board must be to count as cool.
	HeatMargin = 5
)

// ErrUnderVoltage is the fault of a supply that is too weak.
var ErrUnderVoltage = errors.New("the supply's voltage is too low, which slows the board and can corrupt its card; " +
	"use the maker's power supply and a short cable, and give the lock a supply of its own")

// UnderVoltage reports whether the voltage has just dipped. Only a Raspberry Pi tells.
func UnderVoltage(sys fs.FS) (low, told bool) {
	names, _ := fs.Glob(sys, "class/hwmon/*/name")
	for _, name := range names {
		if text(sys, name) == "rpi_volt" {
			alarm := text(sys, path.Join(path.Dir(name), "in0_lcrit_alarm"))
			return alarm == "1", alarm != ""
		}
	}
	return false, false
}

// HeatLimit is the temperature at which a Raspberry Pi slows itself down, and others are about to.
func (i Info) HeatLimit() float64 {
	if strings.HasPrefix(i.Model, "Raspberry Pi") {
		return 80
	}
	return 95
}

// Overheating is nil below the limit.
func (i Info) Overheating() error {
	if i.Celsius < i.HeatLimit() {
		return nil
	}
	return fmt.Errorf("the board has reached %.0f °C, and slows down to protect itself; fit a heat sink or a fan, and keep its case out of the sun", i.HeatLimit())
}

// Watch tells the state of the supply and of the temperature until ctx ends: a fault, or nil.
func Watch(ctx context.Context, sys fs.FS, power, heat func(error)) {
	var dipped time.Time
	for tick := time.Tick(watchEvery); ; {
		if low, _ := UnderVoltage(sys); low {
			dipped = time.Now()
			power(ErrUnderVoltage)
		} else if time.Since(dipped) > dipLasts {
			power(nil)
		}
		if info := Read(sys); info.Overheating() != nil || info.Celsius <= info.HeatLimit()-HeatMargin {
			heat(info.Overheating())
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}
