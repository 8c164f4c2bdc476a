package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// suggestValue mends only a slip of the keys: to guess "low" for "NC" would turn a lock or an alarm round.
func suggestValue(chosen string, choices []string) string {
	if near := nearest(chosen, choices); levenshtein.ComputeDistance(strings.ToLower(chosen), near) <= len(near)/3 {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

// suggestKey points to the section of a key that is indented wrongly, or else
// to the nearest valid name.
func suggestKey(name string, valid []string) string {
	near := nearest(name, valid)
	if homes := homesOf(name, reflect.TypeFor[Config](), "at the top level"); len(homes) > 0 && near != name && near != name+"s" {
		return "it belongs " + strings.Join(homes, " or ")
	}
	return fmt.Sprintf("did you mean %q?", near)
}

func homesOf(name string, section reflect.Type, place string) (homes []string) {
	if section.Kind() == reflect.Slice {
		section = section.Elem()
	}
	if section.Kind() != reflect.Struct {
		return nil
	}
	for i, key := range keys(section) {
		if key == name {
			homes = append(homes, place)
		}
		homes = append(homes, homesOf(name, section.Field(i).Type, "under "+key)...)
	}
	return homes
}

func nearest(word string, valid []string) string {
	word = strings.ToLower(word)
	// Sharing a stem counts for more than any edit: "username" means "user".
	distance := func(name string) int {
		if strings.HasPrefix(word, name) || strings.HasPrefix(name, word) {
			return 0
		}
		return levenshtein.ComputeDistance(word, name)
	}
	return slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) })
}
