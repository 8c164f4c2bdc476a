package access

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lintel/agent/refusal"
)

// WatchRenames reports a door that seems to have been renamed, for as long as it does.
// Only a change of the configuration can begin that, so it is run after each.
func (b *Book) WatchRenames(ctx context.Context, report func(error)) {
	for again := time.Tick(10 * time.Second); ; {
		fault := b.renamedDoor()
		if report(fault); fault == nil {
			again = nil
		}
		select {
		case <-again:
		case <-ctx.Done():
			return
		}
	}
}

// renamedDoor looks for a door of this device's that people were given and has gone, beside one that nobody has.
func (b *Book) renamedDoor() error {
	b.changing.Lock()
	given := map[string]bool{}
	give := func(doors []string) {
		for _, door := range doors {
			given[door] = true
		}
	}
	for _, r := range b.site.Rules {
		give(r.Doors)
	}
	for person := range b.permits {
		give(b.permits.of(person).Doors)
	}
	b.changing.Unlock()

	var gone, unused []string
	ours, doors := b.inRules(""), b.Doors()
	for _, door := range slices.Concat(doors, slices.Sorted(maps.Keys(given))) {
		switch own, ok := strings.CutPrefix(door, ours); {
		case !ok || strings.Contains(own, "/"):
		case !given[door]:
			unused = append(unused, door)
		case !slices.Contains(doors, door):
			gone = append(gone, door)
		}
	}
	if len(gone) == 0 || len(unused) == 0 {
		return nil
	}
	return fmt.Errorf("people have been given the door %[1]s, which is not in the configuration, and nobody has %[2]s; if it was renamed, run `lintel door renamed %[1]s %[2]s`", gone[0], unused[0])
}

// Renaming is a door's name in the rules, and the one that the configuration now has for it.
type Renaming struct{ Old, New string }

// FollowRename gives a door to all the rules and people that had it by its old name.
func (b *Book) FollowRename(r Renaming) error {
	doors := b.Doors()
	renamed, err := doors.Find(r.New)
	if err != nil {
		return err
	}
	if !strings.Contains(r.Old, "/") {
		r.Old = b.inRules(r.Old)
	}
	if slices.Contains(doors, r.Old) {
		return refusal.Invalid.Errorf("there is still a door %s; rename it in the configuration first, and reload", r.Old)
	}
	found := false
	err = b.renameDoors(func(door string) string {
		if door != r.Old {
			return door
		}
		found = true
		return renamed
	})
	if err == nil && !found {
		return refusal.NotFound.Errorf("no rule or person has a door %.64q", r.Old)
	}
	return err
}
