package relay

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// command is a number of seconds to unlock for, or one of these two. There is
// no way to say "on" without a time.
type command int

const (
	ping command = -1
	lock command = 0
)

// exchange is a command in some firmware's words, for HTTP and for MQTT.
type exchange struct {
	method, path, body      string
	topic, payload, replies string
	// confirm judges a reply, and gives errUnrelated if it is not about this command.
	confirm func(reply []byte) error
}

var errUnrelated = errors.New("its answer does not confirm the command; check kind and channel")

var dialects = map[Kind]func(Settings, command) exchange{Shelly: shelly, ShellyGen1: shellyGen1, ESPHome: esphome, Tasmota: tasmota}

func shelly(s Settings, c command) exchange {
	method, state := "Switch.Set", fmt.Sprintf(`,"on":true,"toggle_after":%d`, c)
	switch c {
	case ping:
		method, state = "Switch.GetStatus", ""
	case lock:
		state = `,"on":false`
	}
	id, source := rand.Int32N(1<<24)+1, s.Topic+"/lintel"
	quoted, _ := json.Marshal(source)
	frame := fmt.Sprintf(`{"id":%d,"src":%s,"method":%q,"params":{"id":%d%s}}`, id, quoted, method, s.Channel, state)
	return exchange{
		method: http.MethodPost, path: "/rpc", body: frame,
		topic: s.Topic + "/rpc", payload: frame, replies: source + "/rpc",
		confirm: func(text []byte) error {
			var reply struct {
				ID     int32
				Result *struct{}
				Error  *struct{ Message string }
			}
			switch {
			case json.Unmarshal(text, &reply) != nil || reply.ID != id:
			case reply.Error != nil:
				return fmt.Errorf("it says %.200q; check channel, and the device's own page", reply.Error.Message)
			case reply.Result != nil:
				return nil
			}
			return errUnrelated
		},
	}
}

func shellyGen1(s Settings, c command) exchange {
	query := fmt.Sprintf("?turn=on&timer=%d", c)
	switch c {
	case ping:
		query = ""
	case lock:
		query = "?turn=off"
	}
	return exchange{
		method: http.MethodGet, path: fmt.Sprintf("/relay/%d%s", s.Channel, query),
		confirm: func(text []byte) error {
			var reply struct {
				On    *bool `json:"ison"`
				Timer bool  `json:"has_timer"`
			}
			switch {
			case json.Unmarshal(text, &reply) != nil || reply.On == nil || c != ping && *reply.On != (c > lock):
				return errUnrelated
			case reply.Timer && !*reply.On:
				return errors.New("it will switch itself on again; clear its Auto ON timer")
			case c > lock && !reply.Timer:
				return errors.New("it started no timer; update its firmware")
			}
			return nil
		},
	}
}

// esphome sets a number, which starts the script of docs/relays.md: its switches take no timer.
func esphome(s Settings, c command) exchange {
	entity, value := "/number/"+s.entity(), strconv.Itoa(int(c))
	return exchange{
		method: http.MethodPost, path: entity + "/set?value=" + value,
		topic: s.Topic + entity + "/command", payload: value, replies: s.Topic + entity + "/state",
		confirm: func(text []byte) error {
			// Over MQTT it repeats the value. Over HTTP it says no more than 200.
			if state, err := strconv.ParseFloat(string(text), 64); err == nil && state == float64(c) || !s.UsesMQTT() && len(text) == 0 {
				return nil
			}
			return errUnrelated
		},
	}
}

func tasmota(s Settings, c command) exchange {
	channel := strconv.Itoa(s.channel())
	verb, argument, wanted := "TimedPower"+channel, strconv.Itoa(int(c)*1000), "ON"
	switch c {
	case ping:
		verb, argument = "Power"+channel, ""
	case lock:
		verb, argument, wanted = "Power"+channel, "0", "OFF"
	}
	return exchange{
		method: http.MethodGet, path: "/cm?cmnd=" + url.PathEscape(verb+" "+argument),
		topic: "cmnd/" + s.Topic + "/" + verb, payload: argument, replies: "stat/" + s.Topic + "/+",
		confirm: func(text []byte) error {
			// With SetOption59 its whole state, numbers and all, comes in the same object.
			var reply map[string]json.RawMessage
			if json.Unmarshal(text, &reply) != nil {
				return errUnrelated
			}
			field := func(key string) string { return strings.Trim(string(reply[key]), `"`) }
			state := field("POWER" + channel)
			if channel == "1" {
				state = cmp.Or(state, field("POWER"))
			}
			switch {
			case state == wanted || c == ping && state != "":
				return nil
			case field("Command") == "Unknown":
				return errors.New("it does not know TimedPower; update Tasmota to 13.4 or later")
			case field("Command") != "":
				return errors.New("it has no such relay; check channel")
			}
			return errUnrelated
		},
	}
}
