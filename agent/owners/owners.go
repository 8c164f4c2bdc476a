// Package owners indexes things that should have one owner each, such as names
// and cards. Two managers of a site can give one to two people at the same moment.
package owners

import (
	"slices"
	"strings"
)

// Index has the id of each thing's owner, or several with spaces between.
type Index[T comparable] map[T]string

// Add gives a thing one more owner.
func (x Index[T]) Add(thing T, owner string) {
	if _, owned := x[thing]; owned {
		owner = strings.Join(slices.Compact(slices.Sorted(slices.Values(append(x.All(thing), owner)))), " ")
	}
	x[thing] = owner
}

// Remove takes a thing from one owner.
func (x Index[T]) Remove(thing T, owner string) {
	if x[thing] = strings.Join(slices.DeleteFunc(x.All(thing), func(other string) bool { return other == owner }), " "); x[thing] == "" {
		delete(x, thing)
	}
}

// Sole returns a thing's owner, if it has exactly one.
func (x Index[T]) Sole(thing T) (string, bool) {
	if owner, ok := x[thing]; ok && !several(owner) {
		return owner, true
	}
	return "", false
}

// All returns a thing's owners, in order.
func (x Index[T]) All(thing T) []string { return strings.Fields(x[thing]) }

// Contested lists the things that have several owners, in no order.
func (x Index[T]) Contested() (things []T) {
	for thing, owners := range x {
		if several(owners) {
			things = append(things, thing)
		}
	}
	return things
}

func several(owners string) bool { return strings.Contains(owners, " ") }
