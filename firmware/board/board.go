// Package board tells what computer Lintel runs on.
package board

import (
	"io/fs"
	"strconv"
	"strings"
)

// Info describes the board. What the kernel does not tell is left empty.
type Info struct {
	Model   string  `json:"model,omitempty"`
	Celsius float64 `json:"celsius,omitempty"`
}

// Read looks the board up in sys, the file system that is mounted at /sys.
func Read(sys fs.FS) Info {
	info := Info{Model: text(sys, "firmware/devicetree/base/model")}
	sensors, _ := fs.Glob(sys, "class/thermal/thermal_zone*/temp")
	for _, sensor := range sensors {
		if milli, err := strconv.Atoi(text(sys, sensor)); err == nil {
			info.Celsius = max(info.Celsius, float64(milli)/1000)
		}
	}
	return info
}

func text(sys fs.FS, name string) string {
	content, _ := fs.ReadFile(sys, name)
	return strings.TrimRight(string(content), "\x00\n")
}
