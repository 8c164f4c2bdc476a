package config

import (
	"reflect"
	"slices"
)

// reloadable are the keys that a running daemon can take.
var reloadable = []string{"log_level", "cameras", "doors", "listen", "console", "mqtt", "broker", "home_assistant", "update", "privacy", "recognition.security", "recognition.min_face"}

// Reloaded is c with all that a running daemon can take of next, and the keys in which they then still differ.
func (c Config) Reloaded(next Config) (_ Config, needRestart []string) {
	needRestart = reload(reflect.ValueOf(&c).Elem(), reflect.ValueOf(next), "")
	return c, needRestart
}

func reload(section, next reflect.Value, prefix string) (needRestart []string) {
	for field, value := range section.Fields() {
		switch key, wanted := prefix+field.Tag.Get("yaml"), next.FieldByIndex(field.Index); {
		case slices.Contains(reloadable, key):
			value.Set(wanted)
		case key == "recognition":
			needRestart = append(needRestart, reload(value, wanted, key+".")...)
		case !reflect.DeepEqual(value.Interface(), wanted.Interface()):
			needRestart = append(needRestart, key)
		}
	}
	return needRestart
}
