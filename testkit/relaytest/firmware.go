package relaytest

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

func (r *Relay) shelly(text []byte) (source, reply string) {
	var frame struct {
		ID          json.RawMessage
		Src, Method string
		Params      struct {
			ID          int
			On          bool
			ToggleAfter float64 `json:"toggle_after"`
		}
	}
	answer := `"error":{"code":404,"message":"No handler"}`
	switch err := json.Unmarshal(text, &frame); {
	case err != nil:
	case frame.Params.ID != 0:
		answer = fmt.Sprintf(`"error":{"code":-105,"message":"Argument 'id', value %d not found!"}`, frame.Params.ID)
	case frame.Method == "Switch.GetStatus":
		answer = fmt.Sprintf(`"result":{"id":0,"source":"init","output":%t}`, r.on)
	case frame.Method == "Switch.Set":
		answer = fmt.Sprintf(`"result":{"was_on":%t}`, r.on)
		r.set(frame.Params.On, frame.Params.ToggleAfter)
	}
	return frame.Src, fmt.Sprintf(`{"id":%s,"src":"shelly1g3-0",%s}`, frame.ID, answer)
}

func (r *Relay) shellyGen1(query url.Values) string {
	if query.Has("turn") {
		r.set(query.Get("turn") == "on", number(query.Get("timer")))
	}
	return fmt.Sprintf(`{"ison":%t,"has_timer":%t,"timer_started":0,"source":"http"}`, r.on, r.timer != nil)
}

// esphome is the number and the script of docs/relays.md.
func (r *Relay) esphome(value string) (state string) {
	seconds := number(value)
	if seconds > 60 {
		r.tb.Error("ESPHome would ignore", value)
	} else if seconds >= 0 {
		r.set(seconds > 0, seconds)
	}
	return fmt.Sprintf("%f", seconds)
}

// tasmota answers as it does with SetOption59, which Home Assistant once needed.
func (r *Relay) tasmota(command, argument string) string {
	switch name := strings.TrimRight(command, "0123456789"); {
	case name != "Power" && name != "TimedPower":
		return `{"Command":"Unknown"}`
	case command != name+"1":
		return `{"Command":"Error"}`
	case name == "TimedPower":
		r.set(true, number(argument)/1000)
	case argument != "":
		r.set(argument != "0", 0)
	}
	return fmt.Sprintf(`{"UptimeSec":7,"Wifi":{"RSSI":80},"POWER":%q}`, map[bool]string{false: "OFF", true: "ON"}[r.on])
}

func number(text string) float64 {
	value, _ := strconv.ParseFloat(text, 64)
	return value
}
