package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"lintel/agent/access"
	"lintel/agent/door"
	"lintel/agent/door/ask"
	"lintel/agent/mqtt"
	"lintel/firmware/gpio"
	"lintel/firmware/osdp"
	"lintel/firmware/relay"
	"lintel/firmware/wiegand"
)

// Door is one door: what it asks for, its times, and what is wired to it.
type Door struct {
	Name         string          `yaml:"name"`
	Camera       string          `yaml:"camera"`
	Asks         ask.Kind        `yaml:"asks" oneof:"face face_and_pin face_and_card any"`
	Near         float32         `yaml:"near"`
	Attentive    bool            `yaml:"attentive"`
	UnlockFor    int             `yaml:"unlock_seconds"`
	CoolDown     int             `yaml:"cool_down_seconds"`
	HeldOpen     int             `yaml:"held_open_seconds"`
	ForcedAlarm  bool            `yaml:"forced_alarm"`
	StayOpen     access.Schedule `yaml:"stay_open"`
	RemoteUnlock bool            `yaml:"remote_unlock"`
	Shadow       bool            `yaml:"shadow"`

	Lock       gpio.Pin       `yaml:"lock"`
	Relay      relay.Settings `yaml:"relay"`
	WiegandOut wiegand.Out    `yaml:"wiegand_out"`
	OSDP       osdp.Settings  `yaml:"osdp"`
	Indicator  gpio.Pin       `yaml:"indicator"`
	Buzzer     gpio.Pin       `yaml:"buzzer"`
	Reader     wiegand.In     `yaml:"reader"`
	Contact    gpio.Switch    `yaml:"contact"`
	Exit       gpio.Switch    `yaml:"exit"`
	Tamper     gpio.Switch    `yaml:"tamper"`
	Fire       gpio.Switch    `yaml:"fire"`
	Button     Button         `yaml:"button"`
	Given
}

// Button starts recognition, which otherwise always runs.
type Button struct {
	Pin gpio.Switch `yaml:"pin"`
	// Topic is a doorbell's. Payload, if set, is the one message there that is a press.
	Topic   string `yaml:"topic"`
	Payload string `yaml:"payload"`
	Seconds int    `yaml:"seconds"`
}

// Parts says what is wired to the door.
func (d Door) Parts() door.Parts {
	return door.Parts{
		Lock: !d.Lock.IsZero() || !d.Relay.IsZero(), Panel: !d.WiegandOut.IsZero() || d.OSDP.Port != "", Reader: !d.Reader.IsZero(),
		Contact: !d.Contact.IsZero(), Exit: !d.Exit.IsZero(), Tamper: !d.Tamper.IsZero(), Fire: !d.Fire.IsZero(), Button: d.Button != Button{},
	}
}

// Outputs lists the pins that the door drives, unless it is in shadow mode.
func (d Door) Outputs() []gpio.Pin {
	return slices.DeleteFunc(append([]gpio.Pin{d.Lock, d.Indicator, d.Buzzer}, d.WiegandOut.Pins()...), isUnwired)
}

func (d Door) inputs() []gpio.Pin {
	return slices.DeleteFunc(append(d.Reader.Pins(), d.Contact.Pin(), d.Exit.Pin(), d.Tamper.Pin(), d.Fire.Pin(), d.Button.Pin.Pin()), isUnwired)
}

func isUnwired(p gpio.Pin) bool { return p.Line == "" }

// Timing is the door as package door takes it.
func (d Door) Timing() door.Settings {
	return door.Settings{UnlockFor: seconds(d.UnlockFor), HeldOpenAfter: seconds(d.HeldOpen), ForcedAlarm: d.ForcedAlarm}
}

// Asking is the door as package ask takes it.
func (d Door) Asking() ask.Settings {
	return ask.Settings{Kind: d.Asks, Near: d.Near, Attentive: d.Attentive, CoolDown: seconds(d.CoolDown), AwakeFor: seconds(d.Button.Seconds)}
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

var doorName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)

// IsDoorName reports whether a door could be called so.
func IsDoorName(name string) bool { return doorName.MatchString(name) }

func (d *Door) check() (string, error) {
	byDefault(d.Given, "near", &d.Near, 0.08)
	byDefault(d.Given, "attentive", &d.Attentive, true)
	byDefault(d.Given, "unlock_seconds", &d.UnlockFor, 5)
	byDefault(d.Given, "cool_down_seconds", &d.CoolDown, 3)
	byDefault(d.Given, "held_open_seconds", &d.HeldOpen, 30)
	byDefault(d.Given, "forced_alarm", &d.ForcedAlarm, true)

	has := d.Parts()
	rules := []rule{
		{"name", unless(doorName.MatchString(d.Name), "a door needs a name of up to 40 small letters, digits, - and _, such as front-door")},
		{"asks", unless(d.Asks != "", "say what the door asks for: face, face_and_pin, face_and_card, or any one of them; "+
			"a video on a phone may open a door that a face alone opens")},
		{"near", unless(d.Near >= 0 && d.Near <= 0.5, "give a face's width as a share of the picture's, from 0 to 0.5")},
		{"unlock_seconds", checkRange("seconds", d.UnlockFor, 1, 120)},
		{"cool_down_seconds", checkRange("seconds", d.CoolDown, 1, 3600)},
		{"held_open_seconds", checkRange("seconds", d.HeldOpen, 0, 86400)},
		d.part("lock", d.Lock.Validate), d.part("relay", d.Relay.Validate), d.part("wiegand_out", d.WiegandOut.Validate), d.part("osdp", d.OSDP.Check),
		{"osdp", unless(!d.Sets("osdp") || d.OSDP.Port != "", "give the serial port, such as port: /dev/ttyAMA0")},
		d.part("indicator", d.Indicator.Validate), d.part("buzzer", d.Buzzer.Validate), d.part("reader", d.Reader.Validate),
		d.part("contact", d.Contact.Validate), d.part("exit", d.Exit.Validate), d.part("tamper", d.Tamper.Validate), d.part("fire", d.Fire.Validate),
		{"camera", unless(d.Camera != "" || d.Asks == ask.Any, "name the camera that faces this door")},
		{"button", unless(d.Camera != "" || !has.Button, "the button starts recognition, so the door needs a camera")},
		{"asks", unless(has.Reader || d.Asks.FaceAlone(), "a PIN or a card needs a `reader`")},
		{"reader", unless(!has.Reader || d.Asks != ask.Face, "a door that asks for a face alone takes no card or PIN; change `asks`, or remove the reader")},
	}
	return firstBroken(append(rules, d.outputRules()...)...)
}

// outputRules allow one way to open the door, and with a panel nothing that is the panel's job.
func (d *Door) outputRules() (rules []rule) {
	ways := slices.DeleteFunc([]string{"lock", "relay", "wiegand_out", "osdp"}, func(key string) bool { return !d.Sets(key) })
	if len(ways) > 1 {
		return []rule{{ways[1], fmt.Errorf("the door already opens by `%s`; give one or the other", ways[0])}}
	}
	for _, key := range []string{"contact", "exit", "fire", "stay_open", "remote_unlock"} {
		isSet := d.Sets(key) && (key != "remote_unlock" || d.RemoteUnlock)
		rules = append(rules, rule{key, unless(!isSet || !d.Parts().Panel, "the panel runs this door, and Lintel is its reader; set this up at the panel")})
	}
	return rules
}

// part checks a section that the file gives, even an empty one.
func (d *Door) part(key string, validate func() (string, error)) rule {
	if !d.Sets(key) {
		return rule{}
	}
	return within(key, validate)
}

func within(section string, validate func() (string, error)) rule {
	if key, err := validate(); err != nil {
		return rule{section, fmt.Errorf("%s: %w", key, err)}
	}
	return rule{}
}

func (b *Button) check() (string, error) {
	b.Seconds = cmp.Or(b.Seconds, 15)
	rules := []rule{
		{"pin", unless(!b.Pin.IsZero() || b.Topic != "", "a button needs a `pin`, or a doorbell's `topic`")},
		{"payload", unless(b.Payload == "" || b.Topic != "", "a payload needs a `topic`")},
		{"seconds", checkRange("seconds", b.Seconds, 1, 120)},
	}
	if !b.Pin.IsZero() {
		rules = append(rules, within("pin", b.Pin.Validate))
	}
	if b.Topic != "" {
		rules = append(rules, rule{"topic", mqtt.ValidateTopic(b.Topic)})
	}
	return firstBroken(rules...)
}

// checkDoors refuses whatever two doors, or two parts of one, cannot share.
func (c *Config) checkDoors() error {
	users := map[string]string{}
	for _, d := range c.Doors {
		things := []string{"the name " + d.Name}
		if d.Camera != "" {
			things = append(things, "the camera "+d.Camera)
		}
		if d.OSDP.Port != "" {
			things = append(things, "the port "+d.OSDP.Port)
		}
		if !d.Relay.IsZero() {
			things = append(things, "the relay "+d.Relay.Switch())
		}
		for _, pin := range append(d.Outputs(), d.inputs()...) {
			pin.Line = strings.ToUpper(pin.Line) // as a line is found in any case
			things = append(things, "the "+pin.String())
		}
		for _, thing := range things {
			if first, taken := users[thing]; taken {
				return fmt.Errorf("%s is used twice, by %s and by %s; give each its own", thing, first, d.Name)
			}
			users[thing] = d.Name
		}
	}
	return nil
}

func byDefault[T any](given Given, key string, field *T, value T) {
	if !given.Sets(key) {
		*field = value
	}
}

func unless(fine bool, problem string) error {
	if fine {
		return nil
	}
	return errors.New(problem)
}
